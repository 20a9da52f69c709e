# archway_add_library(NAME PACKAGE SOURCE...): libarchway-NAME, for other programs to link.
# It is shared and static, and is installed with src/NAME/archway_NAME.h, a pkg-config file and the
# CMake package PACKAGE. cmake/NAME.map says what it exports. It is never sanitized.
include_guard()
include(CMakePackageConfigHelpers)

function(archway_add_library name package)
  set(shared archway-${name})
  add_library(${shared}-objects OBJECT ${ARGN})
  target_include_directories(${shared}-objects PRIVATE src)
  target_compile_options(${shared}-objects PRIVATE -fPIC -fno-lto)
  set(objects $<TARGET_OBJECTS:${shared}-objects>)

  # One object in which only the interface is global, so that no name can clash with a program's.
  set(joined ${PROJECT_BINARY_DIR}/lib${shared}.o)
  add_custom_command(OUTPUT ${joined}
    COMMAND ${CMAKE_LINKER} -r -o ${joined} ${objects}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=archway_* ${joined}
    DEPENDS ${shared}-objects ${objects} COMMAND_EXPAND_LISTS VERBATIM)

  add_library(${shared} SHARED ${objects})
  add_library(${shared}-static STATIC ${joined})
  foreach(library ${shared} ${shared}-static)
    target_include_directories(${library}
      INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/${name}> $<INSTALL_INTERFACE:include>)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME ${shared} LINKER_LANGUAGE C)
  endforeach()
  set_target_properties(${shared} PROPERTIES EXPORT_NAME ${name} SOVERSION 1)
  set_target_properties(${shared}-static PROPERTIES EXPORT_NAME ${name}_static)
  target_link_options(${shared} PRIVATE
    LINKER:--as-needed LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/${name}.map)

  write_basic_package_version_file(${package}ConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
  configure_file(cmake/${shared}.pc.in ${shared}.pc @ONLY)
  set(component COMPONENT ${name})
  install(TARGETS ${shared} ${shared}-static EXPORT ${package}
          LIBRARY DESTINATION lib ${component} ARCHIVE DESTINATION lib ${component})
  install(EXPORT ${package} FILE ${package}Config.cmake NAMESPACE Archway::
          DESTINATION lib/cmake/${package} ${component})
  install(FILES ${PROJECT_BINARY_DIR}/${package}ConfigVersion.cmake
          DESTINATION lib/cmake/${package} ${component})
  install(FILES ${PROJECT_BINARY_DIR}/${shared}.pc DESTINATION lib/pkgconfig ${component})
  install(FILES src/${name}/archway_${name}.h DESTINATION include ${component})
endfunction()
