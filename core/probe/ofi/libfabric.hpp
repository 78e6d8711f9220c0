// libfabric, opened at run time: loading it takes 300 ms, so it is never linked.
#pragma once

#include <rdma/fabric.h>

#include <string>

#include "core/base/system/files.hpp"
#include "core/observe/libraries/libraries.hpp"

namespace fabric_check {

// The rest of the interface is inline in libfabric's headers. Use dupinfo(nullptr) for fi_allocinfo().
struct Libfabric {
  decltype(&fi_getinfo) getinfo = nullptr;
  decltype(&fi_freeinfo) freeinfo = nullptr;
  decltype(&fi_dupinfo) dupinfo = nullptr;
  decltype(&fi_fabric) fabric = nullptr;
  decltype(&fi_strerror) strerror = nullptr;
  decltype(&fi_version) version = nullptr;
};

// Call in any process that may load libfabric, before the process starts a second thread.
void prepare_for_libfabric();

// `path` is a file, or a name for the dynamic linker to search. The library stays loaded for good.
Result<Libfabric> load_libfabric(const std::string& path);

}  // namespace fabric_check
