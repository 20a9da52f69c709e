# libarchway-select. Other programs link it, so it needs only libc and is never sanitized.
file(GLOB select_sources CONFIGURE_DEPENDS src/select/*.c)
target_sources(archway PRIVATE ${select_sources})
target_link_libraries(archway PRIVATE ${CMAKE_DL_LIBS})

add_library(archway-select-objects OBJECT ${select_sources} src/gpu/cuda_rules.c src/gpu/amd_rules.c)
target_include_directories(archway-select-objects PRIVATE src)
target_compile_options(archway-select-objects PRIVATE -fPIC -fno-lto -fno-semantic-interposition)

# One object in which only the interface is global, so that no name can clash with a program's.
set(select_object ${PROJECT_BINARY_DIR}/archway-select.o)
add_custom_command(OUTPUT ${select_object}
  COMMAND ${CMAKE_LINKER} -r -o ${select_object} $<TARGET_OBJECTS:archway-select-objects>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=archway_select* ${select_object}
  DEPENDS archway-select-objects $<TARGET_OBJECTS:archway-select-objects>
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(archway-select SHARED $<TARGET_OBJECTS:archway-select-objects>)
add_library(archway-select-static STATIC ${select_object})
foreach(library archway-select archway-select-static)
  target_include_directories(${library}
    INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/select> $<INSTALL_INTERFACE:include>)
  target_link_libraries(${library} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME archway-select LINKER_LANGUAGE C)
endforeach()
set_target_properties(archway-select PROPERTIES EXPORT_NAME select SOVERSION 1)
set_target_properties(archway-select-static PROPERTIES EXPORT_NAME select_static)
target_link_options(archway-select PRIVATE
  LINKER:--as-needed LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/select.map)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(ArchwaySelectConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/archway-select.pc.in archway-select.pc @ONLY)
install(TARGETS archway-select archway-select-static EXPORT ArchwaySelect
        LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
install(EXPORT ArchwaySelect FILE ArchwaySelectConfig.cmake NAMESPACE Archway::
        DESTINATION lib/cmake/ArchwaySelect)
install(FILES ${PROJECT_BINARY_DIR}/ArchwaySelectConfigVersion.cmake DESTINATION lib/cmake/ArchwaySelect)
install(FILES ${PROJECT_BINARY_DIR}/archway-select.pc DESTINATION lib/pkgconfig)
install(FILES src/select/archway_select.h DESTINATION include)
