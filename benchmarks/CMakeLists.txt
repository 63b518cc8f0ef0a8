opscope_sources(sources benchmarks/overhead)
add_executable(overhead ${sources})
target_link_libraries(overhead PRIVATE test_support)

# scripts/benchmark installs the peers. They need their own, newer libstdc++.
set(OPSCOPE_PEERS "" CACHE PATH "A prefix with HdrHistogram and OpenTelemetry C++")
if(OPSCOPE_PEERS)
  set_source_files_properties(overhead/peers.cc PROPERTIES
    COMPILE_DEFINITIONS OPSCOPE_WITH_PEERS
    COMPILE_OPTIONS "-isystem;${OPSCOPE_PEERS}/include")
  foreach(library hdr_histogram opentelemetry_metrics opentelemetry_resources
      opentelemetry_common)
    target_link_libraries(overhead PRIVATE ${OPSCOPE_PEERS}/lib/lib${library}.so)
  endforeach()
  target_link_libraries(overhead PRIVATE ${OPSCOPE_PEERS}/lib/libstdc++.so.6)
  set_target_properties(overhead PROPERTIES BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH ${OPSCOPE_PEERS}/lib)
endif()

add_executable(stage_cost stage_cost.cc)
target_link_libraries(stage_cost PRIVATE opscope::opscope fmt::fmt Threads::Threads)

add_executable(fleet_devices fleet_devices.cc)
target_link_libraries(fleet_devices PRIVATE opscope_desk)

add_executable(distinct_reports distinct_reports.cc)
target_link_libraries(distinct_reports PRIVATE opscope_static opscope_internal)
