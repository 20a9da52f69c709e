# The messages of the Remote Execution API, as C. Include them as "network/reapi_messages.h".
find_program(ARCHWAY_PROTOC protoc-c REQUIRED)
find_library(ARCHWAY_LIB_protobuf_c NAMES libprotobuf-c.a protobuf-c NAMES_PER_DIR REQUIRED)
set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/reapi.pb-c.c ${generated}/network/reapi_messages.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}/network
  COMMAND ${ARCHWAY_PROTOC} --c_out=${generated} --proto_path=${PROJECT_SOURCE_DIR}/src/network reapi.proto
  COMMAND ${CMAKE_COMMAND} -E copy ${generated}/reapi.pb-c.h ${generated}/network/reapi_messages.h
  DEPENDS src/network/reapi.proto
  VERBATIM)
add_library(archway_messages STATIC ${generated}/reapi.pb-c.c)
target_include_directories(archway_messages SYSTEM PUBLIC ${generated})
target_link_libraries(archway_messages PUBLIC ${ARCHWAY_LIB_protobuf_c})
