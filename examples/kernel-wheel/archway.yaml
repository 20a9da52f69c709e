# A Python package with CUDA kernels, as one abi3 wheel for each toolkit.
name: tiny-kernels
version: 1.0.0

vars: {back_end: scikit-build-core>=0.10}

variants:
  cu124: {cuda: 12.4, archs: 80 89 90a}
  cu130: {cuda: 13.0, archs: 80 90a 100a 120a}

targets:
  wheel:
    kind: wheel
    # With "python: [3.10, 3.12]" there would still be one wheel, since it is abi3.
    # A package that extends PyTorch would pin it here, and name its index for each variant.
    build_requires: ["${back_end}"]
    config_settings:
      cmake.define.BUILT_WITH: CUDA ${toolkit_version} for ${archs_torch}
