# Like many large projects, this one assumes x86, and builds its dependencies as it goes.
cmake_minimum_required(VERSION 3.18)
project(framework C)
include(ExternalProject)

set(FRAMEWORK_VERSION 0 CACHE STRING "The version in the wheel's name")
set(CMAKE_C_FLAGS "${CMAKE_C_FLAGS} -m64")
set(DEPENDENCIES ${CMAKE_BINARY_DIR}/third_party)

foreach(name checksum opgen)
  ExternalProject_Add(extern_${name}
    SOURCE_DIR ${CMAKE_SOURCE_DIR}/third_party/${name}
    CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=${DEPENDENCIES} -DCMAKE_BUILD_TYPE=Release
               -DCMAKE_C_FLAGS=${CMAKE_C_FLAGS})
endforeach()

# It also writes among its sources.
configure_file(src/version.h.in ${CMAKE_SOURCE_DIR}/src/version.h)

add_library(framework SHARED src/framework.c)
target_include_directories(framework PRIVATE ${DEPENDENCIES}/include)
target_link_libraries(framework PRIVATE ${DEPENDENCIES}/lib/libchecksum.a)
add_executable(selftest src/selftest.c)
target_link_libraries(selftest framework)

find_package(Python REQUIRED COMPONENTS Interpreter)
add_custom_target(wheel
  COMMAND Python::Interpreter ${CMAKE_SOURCE_DIR}/python/make_wheel.py ${FRAMEWORK_VERSION}
          ${CMAKE_SYSTEM_PROCESSOR} $<TARGET_FILE:framework> ${CMAKE_BINARY_DIR}/wheel
  VERBATIM)
