#include "app/setup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/job/fingerprint.hpp"
#include "core/support/text.hpp"

namespace bumpfit {

Setup::Setup(const Options& options, Purpose purpose) : console(options.quiet) {
  Config config = read_config(options.config, options.overrides);
  const Config as_read = purpose == Purpose::kFit ? config : Config{};
  job = load_job(std::move(config), purpose, notes);
  if (purpose == Purpose::kFit) fingerprint = bumpfit::fingerprint(as_read);
}

void Setup::open_device(const Options& options) {
  if (options.device != Device::kAuto) device = options.device;
  if (options.command == Command::kApply) {
    std::ignore = describe(device);  // it needs no engine, but a missing device is still an error
    return;
  }
  if (options.device == Device::kAuto && kHasCuda &&
      gains_from_gpu(workload_of(job), options.engine)) {
    try {
      backend = make_backend(Device::kCuda, options.engine, job.problem);
      backend->load_field(job.start);
      backend->settle();
      device = Device::kCuda;
      return;
    } catch (const DeviceError& error) {
      notes.remarks.push_back(fmt::format("using the CPU: {}", error.what()));
    }
  }
  backend = make_backend(device, options.engine, job.problem);
}

void Setup::announce(const Options& options) {
  console.show(notes);
  const std::size_t moving = job.problem.points.size();
  const std::size_t all = job.surface.is_deferred ? moving : job.mesh.positions.size();
  const std::size_t given = job.start.bumps.size();
  const bool grows =
      options.command == Command::kOptimize && job.config.grow && job.config.grow->count > given;
  const std::string where = options.command == Command::kApply
                                ? "in double on the CPU"
                                : fmt::format("{} engine on {} ({})", name_of(options.engine),
                                              name_of(device), describe(device));
  console.say(fmt::format(
      "{} vertices{}, {} bumps; {}", all, moving < all ? fmt::format(" ({} move)", moving) : "",
      grows ? fmt::format("growing to {}", job.config.grow->count) : std::to_string(given), where));
}

std::filesystem::path output_folder(const Options& options) {
  return options.output.value_or("out" / std::filesystem::path(options.config).stem());
}

std::string describe_surface(const Verification& checked, const Config& config) {
  return fmt::format("surface: {:.4g}{} peak to valley, steepest slope {:.3g} degrees",
                     checked.peak_to_valley, plain_text(config.units_suffix()),
                     checked.steepest_slope);
}

std::string describe_scores(const LossCheck& check) {
  std::string text;
  for (const auto& [name, value] : check.scores)
    text += fmt::format("{}{} {:.4g}", text.empty() ? "" : ", ", name, value);
  std::ranges::replace(text, '_', ' ');
  if (check.limit) text += check.limit->is_met ? ", met" : ", NOT met";
  return text;
}

}  // namespace bumpfit
