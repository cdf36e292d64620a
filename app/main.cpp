#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <new>

#include "app/console.hpp"
#include "app/options.hpp"
#include "core/io/config/json_source.hpp"
#include "core/io/export/checkpoint_file.hpp"

namespace bumpfit {
namespace {

/// Core knows nothing of the command line, so the option at fault is added here.
std::string with_option(const InputError& error) {
  std::string message = error.what();
  if (dynamic_cast<const OverrideError*>(&error) != nullptr) return "--set " + message;
  if (dynamic_cast<const FolderError*>(&error) != nullptr)
    return message + "; choose another folder with -o";
  if (dynamic_cast<const CheckpointError*>(&error) != nullptr)
    return message + "; leave out --resume to set it aside and start again";
  return message;
}

ExitStatus run(int argc, const char* const* argv) {
  const std::variant<Options, ExitStatus> parsed = parse_options(argc, argv);
  const auto* options = std::get_if<Options>(&parsed);
  if (options == nullptr) return std::get<ExitStatus>(parsed);
  const int threads = options->threads.value_or(tbb::info::default_concurrency());
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  return tbb::task_arena(threads).execute([&] { return options->run(*options); });
}

}  // namespace
}  // namespace bumpfit

int main(int argc, char** argv) {
  using namespace bumpfit;
  try {
    return run(argc, argv);
  } catch (const InputError& error) {
    print_error(with_option(error));
    return kBadInput;
  } catch (const DeviceError& error) {
    print_error(std::string(error.what()) + " (--device cpu needs no GPU)");
  } catch (const std::bad_alloc&) {
    print_error("out of memory; use a coarser mesh or fewer bumps");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return kFailed;
}
