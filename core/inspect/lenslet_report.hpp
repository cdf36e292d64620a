// What a metrologist reports about caps that were fitted to heights.
#pragma once

#include "core/setup/design.hpp"

namespace bumpfit {

/// A figure is NaN where the data do not determine it.
struct Lenslet {
  double radius_of_curvature = NAN;
  double conic = NAN;
  double form_error = NAN;  ///< This is the RMS residual where it is on top.
  double pitch = NAN;       ///< This is the mean distance to its neighbours.
  bool is_cut = false;      ///< It reaches the edge of the scan.
};

/// One figure over the whole lenslets that have it. The pitch counts each pair of them once.
struct LensletFigure {
  std::string_view key, title;
  double Lenslet::*member;
  bool is_length;
  std::size_t count = 0;
  double mean = NAN;
  double deviation = NAN;  ///< This is that of a sample, so one value has none.
  Range range = kEmptyRange;
};

/// Unless the target is `measured`, it has only the lenslets, with their shapes and form errors.
struct LensletReport {
  std::vector<Lenslet> lenslets;  ///< There is one for each bump.
  bool is_measured = false;
  std::size_t whole = 0;
  std::vector<LensletFigure> figures{};
  double unexplained = 0;
};

/// `heights` are the field's. Returns nothing unless the bumps are caps under a height loss.
std::optional<LensletReport> report_on_lenslets(const Design& design, std::span<const Bump> bumps,
                                                const std::vector<double>& heights);

/// Returns the share of a scan's variance about its mean plane that the heights leave. Under
/// Huber's norm, lone spikes count no more here than in a form error.
double unexplained_share(const Design& design, const std::vector<double>& heights);

/// Adds a failure if the heights leave too much of a `measured` target unexplained.
void judge_scan(const Design& design, const std::vector<double>& heights, Notes& notes);

}  // namespace bumpfit
