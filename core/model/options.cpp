#include "core/model/options.hpp"

#include "core/base/text.hpp"

namespace fabric_check {
namespace {

constexpr int most_rails = 64;

bool apply_item(Options& options, std::string_view item) {
  if (item == "warn") return options.warn = true;
  if (item == "off") return options.off = true;
  if (item == "full") return options.full = true;
  if (item == "verbose") return options.verbose = true;
  if (const auto kind = after_prefix(item, "fabric=")) {
    options.fabric = from_name<Fabric>(*kind);
    return options.fabric.has_value();
  }
  if (const auto count = after_prefix(item, "rails=")) {
    options.rails = parse_integer<int>(*count).value_or(0);
    return options.rails >= 1 && options.rails <= most_rails;
  }
  if (const auto action = after_prefix(item, "on_fault=")) {
    options.on_fault = parse_on_fault(*action);
    return options.on_fault.has_value();
  }
  const auto when = from_name<ExportWhen>(after_prefix(item, "export=").value_or(""));
  if (when) options.export_when = *when;
  return when.has_value();
}

}  // namespace

tl::expected<Options, std::string> parse_options(std::string_view items) {
  if (items.size() > max_options_bytes) {
    return tl::unexpected("the option is longer than " + std::to_string(max_options_bytes) + " bytes");
  }
  Options options;
  // Slurm spells a bare option this way when it passes it through the environment.
  if (items == "(null)") return options;
  for (const std::string_view item : split(items, ',')) {
    if (apply_item(options, trim(item))) continue;
    return tl::unexpected("invalid item '" + printable(item) + "'; valid items: warn, off, full, verbose, fabric=" +
                          all_names<Fabric>() + ", export=" + all_names<ExportWhen>() + ", rails=1.." +
                          std::to_string(most_rails) + ", on_fault=" + all_names<OnFault>());
  }
  return options;
}

}  // namespace fabric_check
