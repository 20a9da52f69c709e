name: runners
version: 1.0.0

variants:
  cpu: {}
  cpu_avx2: {cpu: [avx2, fma]}
  cuda_v12: {cuda: 12, archs: 60 80 90+PTX}
  cuda_v13: {cuda: 13, archs: 80 90 120+PTX}

targets:
  kernels:
    kind: shared
    include: [include]
    cpu: {sources: [src/cpu/*.c], link: [m]}
    cuda: {sources: [src/cuda/*.cu]}
  runner:
    kind: program
    sources: [main.c]
    needs: [kernels]
    link: [m]
