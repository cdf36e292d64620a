#include "core/base/memory.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>
#include <string>

namespace bumpfit {
namespace {

double available_bytes() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  auto least = static_cast<double>(limit.rlim_cur);
  double kilobytes = 0;
  std::ifstream info("/proc/meminfo");
  for (std::string word; info >> word;) {
    double value = 0;
    if ((word == "MemAvailable:" || word == "SwapFree:") && info >> value) kilobytes += value;
  }
  if (kilobytes > 0) least = std::min(least, 1024 * kilobytes);
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (double value = 0; std::ifstream(file) >> value) least = std::min(least, value);
  }
  return least;
}

}  // namespace

void require_memory(double bytes, std::string_view what, std::string_view cure) {
  constexpr double kAlwaysThere = 1e8;
  if (bytes < kAlwaysThere || bytes <= available_bytes()) return;
  throw std::runtime_error(fmt::format(
      "{} needs at least {:.3g} GB of memory, but {:.3g} GB are free; {}, or use a larger machine",
      what, bytes / 1e9, available_bytes() / 1e9, cure));
}

void release_free_memory() { malloc_trim(0); }

}  // namespace bumpfit
