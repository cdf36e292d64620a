// The errors that end a job at once, and the notes that it collects on its way.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

namespace bumpfit {

/// The usage or the input is bad. The message names the file, the line or key, and the cure.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  InputError(const std::filesystem::path& file, const std::string& problem)
      : std::runtime_error(file.string() + ": " + problem) {}
  InputError(const std::filesystem::path& file, std::size_t line, const std::string& problem)
      : std::runtime_error(file.string() + ":" + std::to_string(line) + ": " + problem) {}
};

/// The outputs cannot go into the folder that was chosen, but they could go into another.
struct FolderError : InputError {
  using InputError::InputError;
};

/// The device asked for is missing or failed.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// These are collected along the way, for the caller to show.
struct Notes {
  std::vector<std::string> remarks;
  std::vector<std::string> warnings;  ///< Each gives advice, and the result is right despite it.
  /// Each says why the result is not what the config asked. A run that has one makes no part.
  std::vector<std::string> failures;
};

}  // namespace bumpfit
