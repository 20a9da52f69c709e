cmake_minimum_required(VERSION 3.24)
project(tiny_kernels C CUDA)

set(BUILT_WITH "an unknown toolkit" CACHE STRING "What tiny_kernels.built_with says")
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

Python_add_library(_native MODULE csrc/module.c csrc/sum.cu)
set_target_properties(_native PROPERTIES SUFFIX .abi3.so)
target_compile_definitions(_native PRIVATE Py_LIMITED_API=0x03090000)
set_property(SOURCE csrc/module.c PROPERTY COMPILE_DEFINITIONS BUILT_WITH="${BUILT_WITH}")
install(TARGETS _native DESTINATION tiny_kernels)
