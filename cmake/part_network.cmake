# The network helper. Only this program loads libcurl.
find_package(CURL 7.75 REQUIRED)
file(GLOB network_sources CONFIGURE_DEPENDS src/network/*.c)
add_executable(archway-network ${network_sources})
target_link_libraries(archway-network PRIVATE archway_core archway_messages CURL::libcurl)
# libcurl brings a libcrypto and a libz of its own, which mustn't bind to the copies in here.
target_link_options(archway-network PRIVATE LINKER:--exclude-libs,ALL)
add_dependencies(archway archway-network)
install(TARGETS archway-network RUNTIME DESTINATION lib/archway)
