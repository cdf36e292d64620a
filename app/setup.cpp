#include "app/setup.hpp"

#include <fmt/core.h>

namespace bumpfit {

Setup::Setup(const Options& options, Purpose purpose)
    : console(options.quiet),
      job(load_job(read_config(options.config, options.overrides), purpose, notes)) {}

void Setup::open_device(const Options& options) {
  device = options.device == Device::kAuto ? Device::kCpu : options.device;
  backend = make_backend(device, options.engine, job.problem);
}

void Setup::announce(const Options& options) {
  console.show(notes);
  const std::size_t moving = job.problem.points.size();
  const std::size_t all = job.mesh.positions.size();
  console.say(fmt::format("{} vertices{}, {} bumps; {} engine on {} ({})", all,
                          moving < all ? fmt::format(" ({} move)", moving) : "",
                          job.start.bumps.size(), name_of(options.engine), name_of(device),
                          describe(device)));
}

}  // namespace bumpfit
