# The starter is compiled by each project's own toolchain, so Archway carries its source.
file(GLOB starter_sources CONFIGURE_DEPENDS src/select/*.c src/starter/*.c src/gpu/*_rules.c)
file(GLOB starter_headers CONFIGURE_DEPENDS src/select/*.h src/starter/*.h src/gpu/*_rules.h)
add_custom_command(OUTPUT starter_source.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/src "-DSOURCES=${starter_sources}"
          -DOUTPUT=starter_source.c -P ${PROJECT_SOURCE_DIR}/cmake/starter.cmake
  DEPENDS ${starter_sources} ${starter_headers} cmake/starter.cmake
  VERBATIM)
target_sources(archway_core PRIVATE ${PROJECT_BINARY_DIR}/starter_source.c)
