# libarchway-select. The program has a copy of its own, which the sanitizers may see.
include(cmake/library.cmake)
file(GLOB select_sources CONFIGURE_DEPENDS src/select/*.c)
archway_add_library(select ArchwaySelect ${select_sources} src/gpu/cuda_rules.c src/gpu/amd_rules.c)
target_sources(archway PRIVATE ${select_sources})
foreach(target archway archway-select archway-select-static)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
endforeach()
