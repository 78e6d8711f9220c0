#include "core/observe/paste/paste.hpp"

#include <nlohmann/json.hpp>
#include <random>

#include "tests/unit/observe/support.hpp"

namespace fabric_check {
namespace {

const std::string ibstat_text = R"(CA 'mlx4_0'
	CA type: MT4099
	Number of ports: 2
	Firmware version: 2.42.5000
	Hardware version: 1
	Node GUID: 0x0002c90300000a00
	System image GUID: 0x0002c90300000a03
	Port 1:
		State: Initializing
		Physical state: LinkUp
		Rate: 56
		Base lid: 65535
		LMC: 0
		SM lid: 0
		Capability mask: 0x02514868
		Port GUID: 0x0002c90300000a01
		Link layer: InfiniBand
	Port 2:
		State: Down
		Physical state: Disabled
		Rate: 2.5
		Link layer: Ethernet
)";

const std::string ibstatus_text = R"(Infiniband device 'mlx4_0' port 1 status:
	default gid:	 fe80:0000:0000:0000:0002:c903:0000:0a01
	base lid:	 0x1f
	sm lid:		 0x1
	state:		 4: ACTIVE
	phys state:	 5: LinkUp
	rate:		 56 Gb/sec (4X FDR)
	link_layer:	 InfiniBand
)";

const std::string devinfo_text = R"(hca_id:	rocep3s0
	transport:			InfiniBand (0)
	fw_ver:				22.36.1010
	node_guid:			0002:c903:0000:0b00
	vendor_id:			0x02c9
	vendor_part_id:			4125
	hw_ver:				0x0
	board_id:			BOARD_2
	phys_port_cnt:			1
		port:	1
			state:			PORT_ACTIVE (4)
			max_mtu:		4096 (5)
			active_mtu:		1024 (3)
			sm_lid:			0
			port_lid:		0
			link_layer:		Ethernet
			active_width:		4X (2)
			active_speed:		25.0 Gbps (32)
			phys_state:		LINK_UP (5)
			GID[  0]:		fe80:0000:0000:0000:0202:c9ff:fe00:0b00, RoCE v1
			GID[  3]:		::ffff:10.0.0.5, RoCE v2
)";

Inventory pasted(const std::string& text) {
  auto machines = parse_pasted_machines(text);
  if (!machines) throw std::runtime_error(machines.error() + "\n" + text);
  EXPECT_EQ(machines->size(), 1) << text;
  return std::move(machines->front().inventory);
}

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  for (std::size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size())) {
    text.replace(at, old.size(), with);
  }
  return text;
}

std::string prefixed(const std::string& text, const std::string& prefix) {
  return prefix + replaced(text, "\n", "\n" + prefix) + "\n";
}

std::vector<std::string> variants_of(const std::string& text) {
  std::string little_endian = "\xff\xfe";
  std::string big_endian = "\xfe\xff";
  for (const char c : replaced(text, "\n", "\r\n")) {
    little_endian += {c, '\0'};
    big_endian += {'\0', c};
  }
  std::vector<std::string> variants{
      little_endian,         big_endian,
      "\xef\xbb\xbf" + text, "```console\n" + text + "```\n",
      text + text,           "Our CA is in Berkeley, CA 94720.\n" + text + "\nPort 22: open\n"};
  for (const char* prefix : {"> ", ">> > ", "# ", "    ", "n01: ", " 12: ", "[12:00:01] ", "| "}) {
    variants.push_back(prefixed(text, prefix));
  }
  const std::vector<std::pair<std::string, std::string>> changes{
      {"\n", "\r\n"},    {"\n", "\r"},           {"\n", "\n\n"},
      {"\n", " "},       {"\n", "\\n"},          {"\n", "<br>"},
      {"\t", ""},        {"\t", "    "},         {"\t", "=09"},
      {" ", "\xc2\xa0"}, {" ", "&nbsp;"},        {"'", "\xe2\x80\x99"},
      {"_", "\\_"},      {": ", ": \x1b[1;32m"}, {"\n", "\x1b[0m\x1b[K\n"},
      {":\t", ":\n> "}};
  for (const auto& [old, with] : changes) variants.push_back(replaced(text, old, with));
  return variants;
}

TEST(Paste, Ibstat) {
  const Inventory inventory = pasted(ibstat_text);
  EXPECT_EQ(summary(inventory), "mlx4_0:1 ib init 56, mlx4_0:2 roce down 2.5");
  const Port& port = inventory.ports.at(0);
  EXPECT_EQ(port.model + " " + port.firmware + " " + port.physical_state, "MT4099 2.42.5000 LinkUp");
  EXPECT_EQ(port.sm_lid, 0);
  EXPECT_EQ(summary(pasted("CA: 'mlx5_1'\nPort 2:\nState: Armed\nBase lid: 3")), "mlx5_1:2 ib armed 0");
  EXPECT_EQ(summary(pasted("iWARP RNIC 'a0'\niWARP RNIC type: x\nPort 1:\nState: Active")), "a0:1 iwarp active 0");
}

TEST(Paste, VerboseDevinfoGivesRateMtuAndGids) {
  const Inventory inventory = pasted(devinfo_text);
  EXPECT_EQ(summary(inventory), "rocep3s0:1 roce active 100");
  const Port& port = inventory.ports.at(0);
  EXPECT_EQ(port.mtu, 1024);
  ASSERT_EQ(port.gids.size(), 2U);
  EXPECT_EQ(best_gid(port)->index, 3);
  EXPECT_EQ(best_gid(port)->value, "0000:0000:0000:0000:0000:ffff:0a00:0005");
}

TEST(Paste, FabricIsToldByVendorWhateverTheName) {
  const auto with_vendor = [](const std::string& id) { return replaced(devinfo_text, "0x02c9", id); };
  EXPECT_EQ(pasted(with_vendor("0x1d0f")).ports.at(0).fabric, Fabric::efa);
  EXPECT_EQ(pasted(replaced(with_vendor("0x1175"), "4125", "9456")).ports.at(0).fabric, Fabric::opa);
}

TEST(Paste, TwoToolsShowOnePortAndTheLaterWins) {
  const Inventory inventory = pasted(ibstat_text + "$ ibstatus\n" + ibstatus_text);
  EXPECT_EQ(summary(inventory), "mlx4_0:1 ib active 56, mlx4_0:2 roce down 2.5");
  EXPECT_EQ(inventory.ports[0].lid, 31);
  EXPECT_EQ(inventory.ports[0].firmware, "2.42.5000");
  EXPECT_EQ(inventory.ports[0].gids.size(), 1U);
}

TEST(Paste, VariantsGiveEveryFieldUnchanged) {
  for (const std::string& text : {ibstat_text, ibstatus_text, devinfo_text}) {
    for (const std::string& variant : variants_of(text))
      EXPECT_EQ(details(pasted(variant)), details(pasted(text))) << variant;
    EXPECT_EQ(details(pasted(replaced(replaced(text, "\t", ""), "\n", ""))), details(pasted(text)));
  }
}

TEST(Paste, CutOrFilteredListings) {
  const std::string cut = ibstat_text.substr(0, ibstat_text.find("State: Down"));
  EXPECT_EQ(summary(pasted(cut)), "mlx4_0:1 ib init 56");
  EXPECT_EQ(join(parse_pasted_machines(cut).value().front().remarks, "; "),
            "mlx4_0:2 is unknown; its link layer is not shown");
  const std::string headless = ibstat_text.substr(ibstat_text.find("Port 1:"));
  EXPECT_EQ(summary(pasted(headless + devinfo_text)), "rocep3s0:1 roce active 100");
  EXPECT_EQ(summary(pasted("CA 'a0'\nPort 1:\nState: Active\nBase lid: 3\n...\n" + headless)), "a0:1 ib active 0");
  EXPECT_EQ(summary(pasted("CA 'a0'\nState: Down\nRate: 10\nBase lid: 1\nState: Active\nRate: 40\nBase lid: 2\n"
                           "CA 'a1'\nState: Active\nBase lid: 3\n")),
            "a0:1 ib down 10, a0:2 ib active 40, a1:1 ib active 0");
}

TEST(Paste, ATableThatIsPastedTwiceShowsOneMachine) {
  const std::string table =
      "link mlx5_0/1 state ACTIVE physical_state LINK_UP netdev eth0\n"
      "link mlx5_1/1 state ACTIVE physical_state LINK_UP netdev eth1\n";
  EXPECT_EQ(summary(pasted(table + table)), summary(pasted(table)));
  EXPECT_EQ(parse_pasted_machines(table + replaced(table, "1/1 state ACTIVE", "1/1 state DOWN"))->size(), 2);
}

TEST(Paste, OtherOutputChangesNothing) {
  const std::string noise = "State: running\nBit rate: 9\nLocal port: 1\nLocal port: 2\nstate: DOWN\n";
  for (const std::string& text : {ibstat_text, ibstatus_text, devinfo_text}) {
    EXPECT_EQ(details(pasted(std::string{noise}.append(text).append(noise))), details(pasted(text)));
  }
}

TEST(Paste, SeveralMachinesAreNeverMerged) {
  std::string interleaved;
  for (const std::string_view line : split(ibstatus_text, '\n')) {
    interleaved += fmt::format("n1: {}\nn2: {}\n", line, replaced(std::string{line}, "4: ACTIVE", "1: DOWN"));
  }
  const auto machines = parse_pasted_machines(interleaved).value();
  ASSERT_EQ(machines.size(), 2U);
  EXPECT_EQ(machines[0].name + " " + summary(machines[0].inventory), "n1 mlx4_0:1 ib active 56");
  EXPECT_EQ(machines[1].name + " " + summary(machines[1].inventory), "n2 mlx4_0:1 ib down 56");
  for (const std::string& text : {ibstat_text, ibstatus_text}) {
    EXPECT_EQ(parse_pasted_machines(text + replaced(text, "0a0", "0c0")).value().size(), 2);
  }
}

TEST(Paste, BadInputSaysWhatWasExpected) {
  for (const char* text : {"", "No IB devices found", "CA 'mlx5_0'", "Port 1:\nState: Active"}) {
    EXPECT_NE(parse_pasted_machines(text).error().find("ibstat, ibv_devinfo or ibstatus"), std::string::npos);
  }
  std::string large = ibstat_text;
  large.resize(max_paste_bytes, ':');
  EXPECT_TRUE(parse_pasted_machines(large));
  EXPECT_EQ(parse_pasted_machines(large + " ").error(), "larger than the limit of 1048576 bytes");
}

TEST(Paste, DamagedTextGivesPlainNamesOrAnError) {
  std::mt19937 random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must repeat.
  for (int round = 0; round < 500; ++round) {
    std::string text = fmt::format("{}{}{}", ibstat_text, devinfo_text, ibstatus_text);
    for (int edit = 0; edit < 20; ++edit) {
      text.replace(random() % text.size(), random() % 8, random() % 3, static_cast<char>(random()));
    }
    for (const PastedMachine& machine : parse_pasted_machines(text).value_or(std::vector<PastedMachine>{})) {
      for (const Port& port : machine.inventory.ports) {
        EXPECT_EQ(port.device.find_first_of(" $'\";:/\n"), std::string::npos);
        EXPECT_EQ(printable(port.device + port.model + port.firmware), port.device + port.model + port.firmware);
        EXPECT_TRUE(port.number >= 1 && port.number <= 255);
      }
    }
  }
}

std::string listed(const Inventory& inventory) {
  auto ports = nlohmann::json::array();
  for (const Port& port : inventory.ports) {
    ports.push_back({{"device", port.device},
                     {"port", port.number},
                     {"state", name_of(port.state)},
                     {"link_layer", name_of(port.link_layer)}});
  }
  return ports.dump();
}

TEST(Paste, GivesWhatTheCorpusLabels) {
  EXPECT_EQ(listed(pasted(ibstatus_text)),
            R"([{"device":"mlx4_0","link_layer":"infiniband","port":1,"state":"active"}])");
}

TEST_F(Corpus, ItsPastesAndTheirVariantsGiveTheLabelledPorts) {
  for (const std::string& path : files("pasted", ".txt")) {
    const std::string text = read_file(path, max_paste_bytes).value();
    const std::string labels = read_file(replaced(path, ".txt", ".expect.json"), max_paste_bytes).value();
    const std::string expected = nlohmann::json::parse(labels).at("ports").dump();
    EXPECT_EQ(listed(pasted(text)), expected) << path;
    for (const std::string& variant : variants_of(text)) EXPECT_EQ(listed(pasted(variant)), expected) << variant;
  }
}

}  // namespace
}  // namespace fabric_check
