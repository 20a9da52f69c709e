# A CMake project that was written for x86 alone, built for ARM64 too with no edit to its files.
name: framework
version: 1.0.0

variants:
  x86: {platform: linux-amd64}
  arm: {platform: linux-arm64}

when:
  arm64: {remove_flags: -m64}

targets:
  framework:
    kind: cmake
    options: {FRAMEWORK_VERSION: "${version}"}
    stages:
      - [extern_checksum, extern_opgen]   # the dependencies, side by side
      - [framework, selftest]
      - [wheel]
    outputs:
      - libframework.so
      - selftest
      - wheel/*.whl: wheels/
