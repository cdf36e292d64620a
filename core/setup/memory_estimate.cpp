// The memory that a job will take, counted before anything large is made.
#include <fmt/format.h>

#include "core/base/memory.hpp"
#include "core/setup/steps.hpp"

namespace bumpfit {
namespace {

// These are the growth of the peak resident size, rounded down to refuse no job that fits.
constexpr double kBytesPerVertex = 150;
/// A picture's loss has a ray for each cell, and its check keeps the whole top.
constexpr double kBytesPerLitVertex = 190;
constexpr double kBytesPerSolidVertex = 70;
constexpr double kBytesPerHeightmapSample = 30;
/// L-BFGS keeps about forty floats for each amplitude of a pyramid.
constexpr double kBytesPerDetailCell = 250;
constexpr double kBytesPerGrownBump = 1000;

struct Need {
  double bytes;
  std::string cure;
};

void require_all(const Spec& spec, const std::vector<Need>& needs) {
  double total = 0;
  for (const Need& need : needs) total += need.bytes;
  require_memory(total, spec.name + ": the job", std::ranges::max(needs, {}, &Need::bytes).cure);
}

}  // namespace

void require_room(const Spec& spec, Purpose purpose, double vertices, Point size) {
  const double aspect = size.x > 0 && size.y > 0 ? std::min(size.x / size.y, size.y / size.x) : 0;
  const std::string coarser = spec.mesh.refine_edge ? "raise mesh.refine.edge"
                              : spec.mesh.grid      ? "lower mesh.grid.vertices"
                                                    : "give a coarser mesh.file";
  std::vector<Need> always = {
      {vertices * (spec.any(&LossSpec::has_picture) ? kBytesPerLitVertex : kBytesPerVertex),
       coarser}};
  for (std::size_t k = 0; k < spec.losses.size(); ++k) {
    always.push_back({spec.losses[k].settings->picture_bytes(spec.losses[k].target),
                      fmt::format("lower losses.{}.resolution", k)});
  }

  // The optimizer is gone before the files are written, so the two do not add up.
  const bool fits = is_fit(purpose);
  std::vector<Need> fitting = always;
  if (const auto& detail = spec.field.detail; detail && fits) {
    const double rows = detail->rows > 0 ? detail->rows : aspect * detail->columns;
    fitting.push_back({kBytesPerDetailCell * detail->columns * rows, "lower field.detail.cells"});
  }
  if (spec.grow && fits) {
    fitting.push_back(
        {kBytesPerGrownBump * std::min(static_cast<double>(spec.grow->count), vertices),
         "lower grow.count"});
  }
  require_all(spec, fitting);
  if (purpose == Purpose::kVerify || purpose == Purpose::kProbe) return;

  std::vector<Need> writing = always;
  if (spec.exports.solid)
    writing.push_back({kBytesPerSolidVertex * vertices, coarser + ", or remove export.solid"});
  if (const auto& map = spec.exports.heightmap) {
    const double samples = map->resolution ? aspect * std::pow(*map->resolution, 2) : vertices;
    writing.push_back({kBytesPerHeightmapSample * samples, "lower export.heightmap.resolution"});
  }
  require_all(spec, writing);
}

}  // namespace bumpfit
