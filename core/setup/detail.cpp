// From a spec's `field.detail` to the lattice and its amplitudes.
#include <fmt/format.h>

#include <cmath>

#include "core/base/groups.hpp"
#include "core/setup/steps.hpp"

namespace bumpfit {
namespace {

void check_amplitudes(const Spec& spec, const DetailLattice& lattice) {
  const Input& file = spec.field.detail->file;
  const auto* raster = std::get_if<Raster>(&file.data);
  if (raster == nullptr) spec.fail("field.detail.file: holds no matrix");
  if (raster->columns != lattice.columns + 3U || raster->rows != lattice.rows + 3U) {
    throw InputError(
        file.name,
        fmt::format("has {} x {} amplitudes, but field.detail.cells needs {} x {}; "
                    "keep the cells that it was fitted with, or remove \"file\" to start afresh",
                    raster->columns, raster->rows, lattice.columns + 3, lattice.rows + 3));
  }
  if (!std::ranges::all_of(raster->values, is_finite))
    throw InputError(file.name, "lacks some amplitudes of field.detail; each must be a number");
}

}  // namespace

DetailLattice detail_lattice(const Spec& spec, const Domain& domain, bool fits, Notes& notes) {
  // Coordinates that went through a file may be off by this share of the mesh.
  constexpr double kRounding = 1e-6;
  // A cell's spline is four cells wide, and so can fall between vertices that lie farther apart.
  constexpr double kMostCellsAFacet = 4;
  if (!spec.field.detail) return {};
  const DetailSpec& keys = *spec.field.detail;
  const Box box = keys.box.value_or(domain.box);
  if (!(box.size().x > 0 && box.size().y > 0))
    spec.fail("field.detail: the mesh lies on a line, so there is no area to cover");
  DetailLattice lattice{box, keys.columns, keys.rows, domain.period};
  if (keys.rows == 0) {
    const double per_length = keys.columns / box.longer_side();
    lattice.columns = static_cast<int>(std::max(std::round(per_length * box.size().x), 1.0));
    lattice.rows = static_cast<int>(std::max(std::round(per_length * box.size().y), 1.0));
  }
  if (!keys.file.name.empty()) check_amplitudes(spec, lattice);

  const Point below = box.low - domain.box.low;
  const Point above = domain.box.high - box.high;
  if (std::max({below.x, below.y, above.x, above.y}) > kRounding * box.longer_side()) {
    const char* problem =
        "field.detail.box: the mesh reaches beyond it, where the detail falls to 0";
    if (fits) spec.fail(fmt::format(R"({}; remove "box" and "file" to fit it afresh)", problem));
    // A design that was placed on a larger part is meant to end.
    if (!spec.place) notes.remarks.emplace_back(problem);
  }

  if (domain.period > 0 && !lattice.is_ring() && box.size().x > domain.period + lattice.cell().x) {
    notes.failures.emplace_back(
        "field.detail.box: is wider than the way round, so its ends are cut off; make it smaller "
        "with place.scale");
  }
  if (lattice.cell_at(0) < (1 - kRounding) * domain.spacing) {
    // Where there are losses, they score the mesh itself, whatever lies between its vertices.
    const bool is_lost =
        spec.losses.empty() && lattice.cell_at(0) < domain.spacing / kMostCellsAFacet;
    (is_lost ? notes.failures : notes.warnings)
        .push_back(fmt::format(
            "field.detail: its cells are {:.3g} wide, but the vertices lie {:.3g} apart, so {}; "
            "use a finer mesh (\"refine\"), or fewer cells",
            lattice.cell_at(0), domain.spacing,
            is_lost ? "the mesh misses most of it" : "the mesh limits how fine the surface is"));
  }
  return lattice;
}

std::vector<double> given_detail(const FieldSpec& field) {
  const auto* raster = field.detail ? std::get_if<Raster>(&field.detail->file.data) : nullptr;
  // A run that ended before its detail began stores zeros, and must not skip the coarse stages.
  if (raster == nullptr || std::ranges::all_of(raster->values, [](double a) { return a == 0; }))
    return {};
  Raster rising = *raster;
  rising.flip(false, true);
  return std::move(rising.values);
}

Raster detail_raster(const DetailLattice& lattice, const std::vector<double>& amplitudes) {
  Raster raster{lattice.columns + 3U, lattice.rows + 3U, amplitudes};
  raster.values.resize(lattice.size());
  raster.flip(false, true);
  return raster;
}

std::vector<Point> detail_centers(const DetailLattice& lattice) {
  return row_by_row(lattice.columns + 3, lattice.rows + 3, [&](double x, double y) {
    return lattice.box.low + Point{(x - 1) * lattice.cell().x, (y - 1) * lattice.cell().y};
  });
}

}  // namespace bumpfit
