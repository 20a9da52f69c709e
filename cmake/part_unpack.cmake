# libarchway-unpack.
include(cmake/library.cmake)
file(GLOB unpack_sources CONFIGURE_DEPENDS src/unpack/*.c)
archway_add_library(unpack ArchwayUnpack ${unpack_sources})

# Not the archives that archway itself links: those needn't be fit for a shared library.
set(unpack_dependencies "")
foreach(name crypto jansson z)
  find_library(ARCHWAY_SHARED_LIB_${name} ${name} REQUIRED)
  list(APPEND unpack_dependencies
       $<BUILD_INTERFACE:${ARCHWAY_SHARED_LIB_${name}}> $<INSTALL_INTERFACE:-l${name}>)
endforeach()
target_link_libraries(archway-unpack PRIVATE ${unpack_dependencies})
target_link_libraries(archway-unpack-static PRIVATE ${unpack_dependencies})

if(ARCHWAY_TESTS)
  # With a copy of the library's code, which the sanitizers may then see.
  add_executable(unpack_driver tests/unpack_driver.c ${unpack_sources})
  target_include_directories(unpack_driver PRIVATE src)
  target_compile_options(unpack_driver PRIVATE ${sanitizers})
  target_link_options(unpack_driver PRIVATE ${sanitizers})
  target_link_libraries(unpack_driver PRIVATE ${unpack_dependencies} Threads::Threads)
  set_target_properties(unpack_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY drivers)
endif()
