# One library per folder. What follows its name, and its libraries.cmake, is all that it may use.
function(add_part folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(accelkit_${folder} STATIC ${sources})
  target_include_directories(accelkit_${folder} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(accelkit_${folder} PUBLIC ${ARGN})
  # The Python module links the parts too. Hidden symbols keep such code as quick as a program's.
  set_target_properties(accelkit_${folder} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  include(${folder}/libraries.cmake OPTIONAL)
endfunction()

add_part(base fmt::fmt PkgConfig::utf8proc Threads::Threads)
add_part(capture Threads::Threads)
add_part(model accelkit_base)
add_part(analysis accelkit_model)
add_part(engine accelkit_analysis)
add_part(readers accelkit_analysis accelkit_capture SQLite3::SQLite3 ${CMAKE_DL_LIBS})
add_part(replay accelkit_analysis)
add_part(reports accelkit_engine accelkit_replay)
add_part(render accelkit_engine)
add_part(query accelkit_engine SQLite3::SQLite3)
add_part(place accelkit_base accelkit_capture)
add_part(profile accelkit_readers accelkit_place)
add_part(tune accelkit_profile accelkit_reports)

add_part(cli accelkit_tune accelkit_render accelkit_query)
# The drop-ins use the commands' options, and the commands start the drop-ins.
add_part(compat accelkit_cli)
target_link_libraries(accelkit_cli PUBLIC accelkit_compat)
target_compile_definitions(accelkit_cli PUBLIC ACCELKIT_VERSION="${PROJECT_VERSION}")

add_executable(accelkit main.cpp)
target_link_libraries(accelkit PRIVATE accelkit_cli)
set_target_properties(accelkit PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS accelkit DESTINATION bin)

# Nearly every file includes these, so they are parsed once for all the parts.
target_precompile_headers(accelkit_base PRIVATE
  <algorithm> <filesystem> <functional> <map> <memory> <numeric> <optional> <set> <span>
  <unordered_map> <variant> <vector> <fmt/format.h>)
foreach(part analysis cli compat engine model place profile query readers render replay reports tune)
  target_precompile_headers(accelkit_${part} REUSE_FROM accelkit_base)
endforeach()

configure_file(include/accelkit/trials.h ${PROJECT_BINARY_DIR}/lib/accelkit/include/accelkit/trials.h COPYONLY)
install(DIRECTORY include DESTINATION lib/accelkit)

add_subdirectory(python)
add_subdirectory(symbolizer)

# Programs and not links, which a wheel cannot hold.
set(drop_ins ${PROJECT_BINARY_DIR}/lib/accelkit/drop-ins)
add_library(drop_in_stub OBJECT compat/drop_in_stub.c)
foreach(name accelprof dynamic-tiling gpumemsizesum ishmrun nsys)
  add_executable(${name} $<TARGET_OBJECTS:drop_in_stub>)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${drop_ins})
  add_dependencies(accelkit ${name})
  install(TARGETS ${name} DESTINATION lib/accelkit/drop-ins)
endforeach()
configure_file(compat/bigdl-nano-init ${drop_ins}/bigdl-nano-init COPYONLY)
install(PROGRAMS compat/bigdl-nano-init DESTINATION lib/accelkit/drop-ins)

# Code that runs inside the user's program must not need a C++ runtime, which may be older than ours.
function(make_guest target)
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
endfunction()
make_guest(accelkit_capture)

# A library in lib/accelkit, from the .cpp files in the current folder and its exports.map.
function(add_guest_library name kind)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(accelkit_${name} ${kind} ${sources} ${PROJECT_SOURCE_DIR}/src/collectors/exit_hook.cpp)
  make_guest(accelkit_${name})
  target_link_libraries(accelkit_${name} PRIVATE accelkit_capture ${CMAKE_DL_LIBS})
  # nodelete: drivers and the C library keep our callbacks after a loader has closed us.
  target_link_options(accelkit_${name} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    LINKER:--as-needed LINKER:--no-undefined LINKER:-z,nodelete)
  set_target_properties(accelkit_${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/accelkit BUILD_RPATH_USE_ORIGIN ON
    INSTALL_RPATH $ORIGIN)
  install(TARGETS accelkit_${name} DESTINATION lib/accelkit)
endfunction()

# call_stack(), for the collectors that use it. They take the unwinder from libgcc's static library.
file(GLOB sources CONFIGURE_DEPENDS collectors/stacks/*.cpp)
add_library(accelkit_stacks STATIC ${sources})
make_guest(accelkit_stacks)
target_link_libraries(accelkit_stacks PUBLIC accelkit_capture accelkit_cpython accelkit_fatal)
target_link_options(accelkit_stacks INTERFACE -static-libgcc)

function(add_collector name)
  add_guest_library(${name} MODULE)
  target_link_libraries(accelkit_${name} PRIVATE accelkit_stacks accelkit_window accelkit_cpython)
endfunction()

# Where pip and conda put the parts of a CUDA toolkit.
set(packaged_cuda)
foreach(prefix ${CMAKE_PREFIX_PATH})
  list(APPEND packaged_cuda ${prefix}/nvidia/cu13 ${prefix}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux)
endforeach()

file(GLOB collector_lists CONFIGURE_DEPENDS collectors/*/CMakeLists.txt)
foreach(list ${collector_lists})
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
