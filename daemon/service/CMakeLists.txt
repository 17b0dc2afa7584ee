judged_library(service USES queue pool store catalog control remote sandbox PACKAGES libuv libsystemd)
