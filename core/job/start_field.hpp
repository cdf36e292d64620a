#pragma once

#include "core/job/job.hpp"

namespace bumpfit {

/// The config's field, inside its bounds, with whatever it leaves open chosen from the data.
/// Follows load_losses.
Field start_field(const Job& job, Purpose purpose, Notes& notes);

}  // namespace bumpfit
