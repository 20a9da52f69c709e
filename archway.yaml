# The portable build of Archway itself. `scripts/package` installs the compilers and libraries,
# sets the variables, and builds it.
name: archway
vars: {tools: /opt/archway-dev, host_program: /usr/bin/archway}
glibc: 2.17
bundle:
  search: ["${tools}/${variant}/lib"]
  include: [libz.so, libstdc++.so, libgcc_s.so] # an old system's are too old for libcurl

variants:
  portable-amd64:
    platform: linux-amd64
    env: {CC: "${tools}/portable-amd64/bin/x86_64-conda-linux-gnu-gcc"}
  portable-arm64:
    platform: linux-arm64
    env: {CC: "${tools}/portable-cross/bin/aarch64-conda-linux-gnu-gcc"}

targets:
  archway:
    kind: cmake
    copy: false
    options:
      CMAKE_C_FLAGS_RELEASE: -O2 -DNDEBUG
      CMAKE_PREFIX_PATH: ${tools}/${variant}
      ARCHWAY_HOST_PROGRAM: ${host_program}
    link_flags: [-s, "-Wl,-rpath-link,${tools}/${variant}/lib"]
    stages: [install]
    outputs: # out of the variant's folder, so that the archive starts with bin/ and lib/
      "${out}/bin/*": ../bin/
      "${out}/include/*": ../include/
      "${out}/lib/*": ../lib/
      "${out}/lib/archway/*": ../lib/archway/
      "${out}/lib/cmake/ArchwaySelect/*": ../lib/cmake/ArchwaySelect/
      "${out}/lib/cmake/ArchwayUnpack/*": ../lib/cmake/ArchwayUnpack/
      "${out}/lib/pkgconfig/*": ../lib/pkgconfig/
      "${out}/share/archway/*": ../share/archway/
      "${out}/share/bash-completion/completions/*": ../share/bash-completion/completions/
      "${out}/share/doc/archway/*": ../share/doc/archway/
      "${out}/share/fish/vendor_completions.d/*": ../share/fish/vendor_completions.d/
      "${out}/share/man/man1/*": ../share/man/man1/
      "${out}/share/zsh/site-functions/*": ../share/zsh/site-functions/
