judged_library(remote USES format PACKAGES libnats libuv)
