package com.google.devtools.build.remote.worker;

import build.bazel.remote.execution.v2.ActionResult;
import build.bazel.remote.execution.v2.BatchUpdateBlobsRequest;
import build.bazel.remote.execution.v2.ExecuteOperationMetadata;
import build.bazel.remote.execution.v2.ExecuteResponse;
import build.bazel.remote.execution.v2.ExecutionStage;
import build.bazel.remote.execution.v2.FindMissingBlobsResponse;
import build.bazel.remote.execution.v2.ServerCapabilities;
import com.google.bytestream.ByteStreamProto.ReadRequest;
import com.google.bytestream.ByteStreamProto.ReadResponse;
import com.google.bytestream.ByteStreamProto.WriteRequest;
import com.google.longrunning.Operation;
import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.UnknownFieldSet;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * Logs each call in the file "calls", and makes the server behave as the word in the file "mood"
 * says. tests/support/executor.py lists the words.
 */
final class Moods implements ServerInterceptor {
  private final Path folder;

  Moods(Path folder) {
    this.folder = folder;
  }

  private interface Work<T> {
    T get() throws IOException, InterruptedException;
  }

  private static <T> T unchecked(Work<T> work) {
    try {
      return work.get();
    } catch (IOException | InterruptedException e) {
      throw new UncheckedIOException(new IOException(e));
    }
  }

  private ByteString zstd(String option, ByteString input) {
    return unchecked(
        () -> {
          Path file = Files.write(Files.createTempFile(folder, "zstd", ""), input.toByteArray());
          Process process =
              new ProcessBuilder(folder.resolve("zstd").toString(), option)
                  .redirectInput(file.toFile())
                  .start();
          ByteString output = ByteString.readFrom(process.getInputStream());
          Files.delete(file);
          return output;
        });
  }

  @Override
  public <Q, A> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
    String mood = unchecked(() -> Files.readString(folder.resolve("mood")));
    String method = call.getMethodDescriptor().getBareMethodName();
    String token = headers.get(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER));
    boolean writes = method.equals("Write") || method.contains("Update");
    if (mood.equals("guarded") && !"Bearer sesame".equals(token)) {
      call.close(Status.UNAUTHENTICATED.withDescription("not " + token), new Metadata());
    } else if (mood.equals("full") && writes) {
      call.close(Status.RESOURCE_EXHAUSTED.withDescription("no space left"), new Metadata());
    } else if (mood.equals("stuck") && method.equals("Execute")) {
      call.sendHeaders(new Metadata());
      ExecuteOperationMetadata.Builder stage = ExecuteOperationMetadata.newBuilder();
      stage.setStage(ExecutionStage.Value.EXECUTING);
      call.sendMessage(
          cast(Operation.newBuilder().setName("s").setMetadata(Any.pack(stage.build())).build()));
    } else if (!mood.equals("hung")) {
      Exchange<Q, A> exchange = new Exchange<>(call, mood, method);
      return exchange.listener(next.startCall(exchange, headers));
    }
    return new ServerCall.Listener<Q>() {};
  }

  @SuppressWarnings("unchecked")
  private static <T> T cast(Object message) {
    return (T) message;
  }

  private final class Exchange<Q, A> extends SimpleForwardingServerCall<Q, A> {
    private final String mood;
    private final String method;
    private boolean logged;
    private boolean dropped;
    private boolean compressed;
    private ByteString frames = ByteString.EMPTY;

    Exchange(ServerCall<Q, A> call, String mood, String method) {
      super(call);
      this.mood = mood;
      this.method = method;
    }

    private void log(Message request) {
      FieldDescriptor name = request.getDescriptorForType().findFieldByNumber(1);
      int size = request instanceof BatchUpdateBlobsRequest ? request.getSerializedSize() : 0;
      String line = method + "\t" + request.getField(name) + "\t" + size + "\n";
      unchecked(() -> Files.writeString(folder.resolve("calls"), line, StandardOpenOption.APPEND));
      logged = true;
    }

    private String plainName(String name) {
      compressed = name.contains("compressed-blobs/zstd/");
      return name.replace("compressed-blobs/zstd/", "blobs/");
    }

    ServerCall.Listener<Q> listener(ServerCall.Listener<Q> service) {
      return new SimpleForwardingServerCallListener<Q>(service) {
        @Override
        public void onMessage(Q request) {
          if (!logged) {
            log((Message) request);
          }
          if (request instanceof ReadRequest read) {
            String name = plainName(read.getResourceName());
            request = cast(read.toBuilder().setResourceName(name).build());
          } else if (request instanceof WriteRequest write && mood.equals("compressing")) {
            frames = frames.concat(write.getData());
            if (!write.getFinishWrite()) {
              request(1);
              return;
            }
            WriteRequest.Builder whole = write.toBuilder().setWriteOffset(0);
            whole.setResourceName(plainName(write.getResourceName()));
            request = cast(whole.setData(compressed ? zstd("-dc", frames) : frames).build());
          }
          super.onMessage(request);
        }

        @Override
        public void onCancel() {
          if (!dropped) {
            super.onCancel();
          }
        }
      };
    }

    private ServerCapabilities change(ServerCapabilities.Builder server) {
      if (mood.equals("narrow")) {
        server.getCacheCapabilitiesBuilder().setMaxBatchTotalSizeBytes(20000);
      } else if (mood.equals("cache-only")) {
        server.clearExecutionCapabilities();
      } else if (mood.equals("compressing") || mood.equals("small-blobs")) {
        // supported_compressors and max_cas_blob_size_bytes are newer than this server.
        boolean compresses = mood.equals("compressing");
        UnknownFieldSet.Field value =
            UnknownFieldSet.Field.newBuilder().addVarint(compresses ? 1 : 100000).build();
        server
            .getCacheCapabilitiesBuilder()
            .setUnknownFields(
                UnknownFieldSet.newBuilder().addField(compresses ? 6 : 8, value).build());
      }
      return server.build();
    }

    private Operation change(Operation done) throws IOException {
      ExecuteResponse.Builder response = done.getResponse().unpack(ExecuteResponse.class).toBuilder();
      ActionResult.Builder result = response.getResultBuilder();
      if (mood.equals("failing")) {
        result.setExitCode(126).clearStderrDigest().setStderrRaw(ByteString.copyFromUtf8("no\033[m"));
      } else if (mood.equals("straying")) {
        for (int i = 0; i < result.getOutputFilesCount(); i++) {
          result.getOutputFilesBuilder(i).setPath("../stray");
        }
      }
      return done.toBuilder().setResponse(Any.pack(response.build())).build();
    }

    @Override
    public void sendMessage(A original) {
      Object reply = original;
      if (reply instanceof ServerCapabilities server) {
        reply = change(server.toBuilder());
      } else if (reply instanceof Operation operation && operation.getDone()) {
        reply = unchecked(() -> change(operation));
      } else if (reply instanceof FindMissingBlobsResponse && mood.equals("forgetful")) {
        reply = FindMissingBlobsResponse.getDefaultInstance();
        unchecked(() -> Files.writeString(folder.resolve("mood"), ""));
      } else if (reply instanceof ReadResponse piece && compressed) {
        reply = piece.toBuilder().setData(zstd("-c", piece.getData())).build();
      } else if (reply instanceof ReadResponse piece && mood.equals("damaging")) {
        byte[] data = piece.getData().toByteArray();
        data[data.length / 2] ^= 1;
        reply = piece.toBuilder().setData(ByteString.copyFrom(data)).build();
      }
      if (!dropped) {
        super.sendMessage(cast(reply));
      }
      if (mood.equals("dropping") && method.equals("Execute")) {
        close(Status.UNAVAILABLE, new Metadata());
        dropped = true;
      }
    }

    @Override
    public void close(Status status, Metadata trailers) {
      if (!dropped) {
        super.close(status, trailers);
      }
    }
  }
}
