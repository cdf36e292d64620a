// What a config's field does to its part, judged in memory.
#pragma once

#include "core/inspect/verdict.hpp"
#include "core/solve/solve.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {

/// Applies the design, and returns its failures, one to a line.
inline std::string failures_of(const Design& design) {
  Notes notes;
  const Result result = assess(design, {design.start}, notes);
  judge(design, displace(design, result), centers_of(result.field.bumps), result.heights, notes);
  std::string text;
  for (const std::string& failure : notes.failures) text += failure + "\n";
  return text;
}

}  // namespace bumpfit::test
