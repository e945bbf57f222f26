add_collector(torch)

set(hook_folder ${PROJECT_BINARY_DIR}/lib/accelkit/python)
foreach(file sitecustomize.py accelkit_torch.py)
  configure_file(python/${file} ${hook_folder}/${file} COPYONLY)
endforeach()
# Python caches sitecustomize before running it, unless a file has the cache folder's name.
file(WRITE ${hook_folder}/__pycache__ "Keeps Python from writing .pyc files here.\n")
install(DIRECTORY ${hook_folder} DESTINATION lib/accelkit)
