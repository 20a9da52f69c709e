// Bazel's reference worker, which by itself would listen on every interface, served on loopback.
// Its classes are private to their package, so this file joins that.
package com.google.devtools.build.remote.worker;

import com.google.devtools.build.lib.remote.options.RemoteOptions;
import com.google.devtools.build.lib.remote.util.DigestUtil;
import com.google.devtools.build.lib.remote.util.TracingMetadataUtils;
import com.google.devtools.build.lib.vfs.FileSystem;
import com.google.devtools.build.lib.vfs.Path;
import com.google.devtools.common.options.Options;
import io.grpc.BindableService;
import io.grpc.Server;
import io.grpc.ServerInterceptors;
import io.grpc.netty.NettyServerBuilder;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;

/** Takes a folder. Prints its port. */
public final class LoopbackWorker {
  public static void main(String[] arguments) throws Exception {
    FileSystem files = RemoteWorker.getFileSystem();
    Path folder = files.getPath(arguments[0]);
    Path work = folder.getChild("work");
    DigestUtil digests = new DigestUtil(files.getDigestFunction());
    RemoteOptions remote = Options.getDefaults(RemoteOptions.class);
    remote.remoteVerifyDownloads = false; // it would hash the tools for every action
    RemoteWorkerOptions options = Options.getDefaults(RemoteWorkerOptions.class);
    options.jobs = 2;
    OnDiskBlobStoreCache store = new OnDiskBlobStoreCache(remote, folder.getChild("store"), digests);
    List<BindableService> services =
        List.of(
            new ActionCacheServer(store, digests),
            new ByteStreamServer(store, work, digests),
            new CasServer(store),
            new CapabilitiesServer(digests, true),
            new ExecutionServer(work, null, options, store, new ConcurrentHashMap<>(), digests));

    NettyServerBuilder builder =
        NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0));
    for (BindableService service : services) {
      builder.addService(
          ServerInterceptors.intercept(
              service,
              new TracingMetadataUtils.ServerHeadersInterceptor(),
              new Moods(java.nio.file.Path.of(arguments[0]))));
    }
    Server server = builder.build().start();
    System.out.println(server.getPort());
    server.awaitTermination();
  }
}
