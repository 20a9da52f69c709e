# A Go program for each CPU level and GPU toolkit, linked by cgo to that variant's kernels.
name: go-runner
version: 1.0.0

variants:
  cpu: {}
  cpu_avx:   {cpu: avx}
  cpu_avx2:  {cpu: avx2 fma f16c}
  cuda_v12:  {cuda: 12, archs: 60 80 90+PTX}
  cuda_v13:  {cuda: 13, archs: 80 120+PTX}
  jetpack_6: {cuda: 12, archs: 87, platform: linux-arm64, jetpack: 6}
  rocm:
    rocm: any
    archs: gfx900 gfx1030
    when: {linux: {archs: "gfx90a:xnack-"}}

targets:
  kernels:
    kind: shared
    only: [cuda, rocm]
    include: [kernels]
    cuda: {sources: [kernels/gpu.cu], flags: [-use_fast_math]}
    rocm: {sources: [kernels/gpu.cu]}

  runner:
    kind: command
    needs: [kernels]
    run:
      - go
      - build
      - -buildvcs=false
      - -tags=${tags}
      - -ldflags=-X main.variant=${variant} -X main.toolkit=${toolkit_version}
      - -o=${out}/runner${exe}
      - ./runner
    inputs: [go.mod, runner, kernels/*.h]
    outputs: ["runner${exe}"]
