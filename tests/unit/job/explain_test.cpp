// What `explain` makes of whole messages. The causes are model-labelled, from each library's source or public reports.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <set>

#include "core/base/system/fd.hpp"
#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/node/offline.hpp"
#include "core/observe/paste/log_excerpt.hpp"
#include "core/observe/paste/paste.hpp"
#include "core/report/likely_causes.hpp"

namespace fabric_check {
namespace {

Explanation explained(const std::string& text) {
  Clues clues;
  add_clues(text, clues);
  Job job;
  std::list<LocalMachine> machines;
  for (const PastedMachine& pasted : parse_pasted_machines(text).value_or(std::vector<PastedMachine>{})) {
    job.hosts.push_back("n" + std::to_string(job.hosts.size()));
    machines.emplace_back(NodeContext{.read_inventory = [pasted](Partitions /*wanted*/) { return pasted.inventory; },
                                      .opens_devices = false});
  }
  return explain_paste(clues, machines.empty() ? Verdict{} : check_offline(job, machines));
}

std::vector<std::string> first_two_causes(const std::string& text) {
  std::vector<std::string> ids;
  for (const LikelyCause& cause : explained(text).causes) {
    if (ids.size() < 2) ids.push_back(cause.id);
  }
  return ids;
}

struct Message {
  std::string_view cause;
  std::string text;
};

std::string card_with(const std::string& first_state, const std::string& second_layer) {
  return "CA 'mlx4_0'\n\tNumber of ports: 2\n\tPort 1:\n\t\tState: " + first_state +
         "\n\t\tRate: 40\n\t\tLink layer: InfiniBand\n\tPort 2:\n\t\tState: Active\n\t\tRate: 40\n\t\tLink layer: " +
         second_layer + "\n";
}

const std::vector<Message> founding_messages{
    {"name",
     "One node works, two do not.\n$ mpirun_rsh -np 2 n1 n2 ./hello\nconnect [mt_checkin]: Connection refused\n"
     "[n1:mpirun_rsh][child_handler] Error in init phase, aborting! (1/2 mpispawn connections)\n"
     "The port looks fine to me:\n" +
         card_with("Active", "InfiniBand")},
    {"memlock",
     "It runs as root. Are the device's permissions wrong?\n"
     "n2:SCM:1f3:7a1: 112 us(112 us):  open_hca: device mlx5_0 not found\n"
     "n2:CMA:1f3:7a1: 40 us(40 us):  open_hca: getaddr_netdev ERROR:No such device. Is ib1 configured?\n"
     "n2:UCM:1f3:7a1: 921 us(921 us):  ucm_create_services: ERR Cannot allocate memory\n" +
         card_with("Down", "InfiniBand")},
    {"wrong-port", "I want RoCE, so I run with MV2_USE_RDMAOE=1.\nFatal error in MPI_Init: Internal MPI error!\n" +
                       card_with("Active", "Ethernet")},
    {"flaky",
     "About one run in four ends so:\nFatal error in PMPI_Bcast: Other MPI error, error stack:\n"
     "MPIR_Bcast_binomial(241): Communication error with rank 3\n"
     "MPID_nem_tcp_recv_handler: read from socket failed - The specified network name is no longer available.\n"},
    {"provider",
     "After an upgrade of libfabric:\nAbort(1615247) on node 0: Fatal error in PMPI_Init: Other MPI error\n"
     "create_vni_context(1195): OFI resource bind failed (ofi_init.c:1195:create_vni_context:No message)\n"},
};

const std::vector<Message> library_messages{
    {"memlock", "libibverbs: Warning: RLIMIT_MEMLOCK is 32768 bytes."},
    {"verbs", "libibverbs: Warning: no userspace device-specific driver found for /sys/class/infiniband_verbs/uverbs0"},
    {"abi", "libibverbs: Warning: couldn't load driver 'libmlx5-rdmav34.so': cannot open shared object file"},
    {"verbs", "libibverbs: Warning: couldn't open config directory '/etc/libibverbs.d'."},
    {"abi", "libibverbs: Warning: Driver efa does not support the kernel ABI of 2 (supports 1 to 1) for device x"},
    {"memlock",
     "ib_md.c:309 UCX  ERROR ibv_reg_mr(address=0x7f, length=37748736, access=0xf) failed: Cannot allocate memory"},
    {"memlock", "ib_iface.c:1060 UCX  ERROR ibv_create_cq(cqe=4096) failed: Cannot allocate memory"},
    {"mode", "ib_md.c:1577 UCX  ERROR ibv_open_device(mlx5_0) failed: Permission denied"},
    {"wrong-port", "UCX  WARN  network device 'mlx5_4:1' is not available, please use one or more of: 'eth0'(tcp)"},
    {"slow",
     "select.c:630 UCX  ERROR   no active messages transport to <no debug data>: self/memory - Destination is "
     "unreachable"},
    {"dead", "ib_mlx5_log.c:171  Transport retry count exceeded on mlx5_0:1/IB (synd 0x15 vend 0x81 hw_synd 0/0)"},
    {"gid",
     "UCX  ERROR ibv_create_ah(dlid=49152 sl=0 port=1 sgid_index=3) for UD verbs connect on mlx5_0 failed: No such "
     "device"},
    {"pkey", "ib_iface.c:964 UCX  ERROR there is no valid pkey to use on mlx5_0:1/IB"},
    {"firewall", "sock.c:323 UCX  ERROR connect(fd=45, dest_addr=10.0.0.2:40011) failed: No route to host"},
    {"ptrace",
     "cma_ep.c:88 process_vm_readv(pid=311 {0x7f,16384}-->{0x7e,16384}) returned -1: Operation not permitted"},
    {"verbs", "n1:20:20 [0] NCCL INFO Failed to open libibverbs.so[.1]"},
    {"device", "n1:20:31 [0] NCCL INFO NET/IB : No device found."},
    {"mode", "n1:20:31 [0] transport/net_ib.cc:198 NCCL WARN NET/IB : Unable to open device mlx5_0"},
    {"dead",
     "NCCL WARN NET/IB : Got completion from peer 10.0.0.2<40011> with error 12, opcode 0, len 0, vendor err 129"},
    {"gid", "NCCL WARN NET/IB: Got completion from peer 10.0.0.2<40011> with status=12 opcode=0 len=0 vendor err 129"},
    {"gpu", "NCCL WARN NET/IB : Got completion from peer 10.0.0.2<40011> with error 4, opcode 0, len 0, vendor err 81"},
    {"flap", "n1:20:40 [0] transport/net_ib.cc:100 NCCL WARN NET/IB : mlx5_3:1 Got async event : port error"},
    {"gid", "misc/ibvwrap.cc:252 NCCL WARN Call to ibv_modify_qp failed with error Invalid argument"},
    {"memlock", "misc/ibvwrap.cc:262 NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory"},
    {"interface", "bootstrap.cc:45 NCCL WARN Bootstrap : no socket interface found"},
    {"interface", "NCCL WARN socketStartConnect: Connect to 172.17.0.1<40011> failed : Connection refused"},
    {"interface", "[n1][[5,1],0][btl_tcp_endpoint.c:626] received unexpected process identifier [[5,1],3]"},
    {"firewall", "WARNING: Open MPI failed to TCP connect to a peer MPI process.  This\nshould not happen."},
    {"memlock", "The OpenFabrics (openib) BTL failed to initialize while trying to\nallocate some locked memory."},
    {"down",
     "WARNING: There is at least non-excluded one OpenFabrics device found,\nbut there are no active ports detected"},
    {"slow", "At least one pair of MPI processes are unable to reach each other for\nMPI communications."},
    {"ptrace", "[n1:00311] Read -1, expected 65536, errno = 1"},
    {"provider", "open_fabric(1338): OFI addrinfo() failed (ofi_init.c:1338:open_fabric:No data available)"},
    {"name", "HYDU_sock_connect (utils/sock/sock.c:145): unable to connect from \"n2\" to \"n1\" (Connection refused)"},
    {"unresolved", "MPID_nem_tcp_get_business_card(425): gethostbyname failed, n2 (errno 1)"},
};

TEST(Explain, OffersTheCauseOfEachMessageAmongTheFirstTwo) {
  for (const auto* messages : {&founding_messages, &library_messages}) {
    for (const auto& [cause, text] : *messages) EXPECT_TRUE(contains(first_two_causes(text), cause)) << text;
  }
}

std::string with_each(const std::string& text, char old, const std::string& replacement) {
  std::string changed;
  for (const char c : text) changed += c == old ? replacement : std::string{c};
  return changed;
}

std::string wrapped(std::string text, std::size_t columns) {
  for (std::size_t at = text.find(' ', columns); at != std::string::npos; at = text.find(' ', at + columns))
    text[at] = '\n';
  return text;
}

TEST(Explain, ReadsAnErrorAlikeHoweverItWasPasted) {
  for (const auto& [cause, text] : library_messages) {
    for (const std::string& pasted :
         {"> " + with_each(text, '\n', "\r\n> "), with_each(text, ' ', "\u00a0"), with_each(text, '\'', "\u2019"),
          wrapped(text, 30), wrapped(text, 50), "\x1b[31m" + text + "\x1b[0m"})
      EXPECT_EQ(first_two_causes(pasted), first_two_causes(text)) << pasted;
  }
}

TEST(Explain, AHealthyPasteGetsNoCauseButANextStep) {
  const Explanation healthy = explained(card_with("Active", "InfiniBand") + "max locked memory (kbytes, -l) unlimited");
  EXPECT_TRUE(healthy.causes.empty());
  EXPECT_TRUE(explanation_lines(healthy).back().starts_with("next: run 'salloc"));
}

TEST(Explain, ALowLimitIsACause) {
  EXPECT_EQ(first_two_causes("core file size (blocks, -c) 0\nmax locked memory       (kbytes, -l) 64\n"),
            Lines{"memlock"});
}

TEST(Explain, ReadsRdmaLinkOfSeveralNodes) {
  const auto machines = parse_pasted_machines(
                            "n1: link mlx5_0/1 subnet_prefix fe80:0000:0000:0000 lid 4 sm_lid 1 lmc 0 state ACTIVE "
                            "physical_state LINK_UP\n"
                            "n2: link mlx5_0/1 state DOWN physical_state DISABLED netdev eth2\n")
                            .value();
  ASSERT_EQ(machines.size(), 2U);
  const Port& first = machines[0].inventory.ports.at(0);
  const Port& second = machines[1].inventory.ports.at(0);
  EXPECT_EQ(machines[1].name, "n2");
  EXPECT_EQ(first.label(), "mlx5_0:1");
  EXPECT_EQ(first.state, PortState::active);
  EXPECT_EQ(first.link_layer, LinkLayer::infiniband);
  EXPECT_EQ(second.state, PortState::down);
  EXPECT_EQ(second.link_layer, LinkLayer::ethernet);
}

TEST(Explain, WhatATextStatesOutranksEveryGuess) {
  const std::string guesses = "Call to ibv_modify_qp failed\nNo IB devices found\nunhandled system error\n";
  for (const auto& [cause, text] :
       std::vector<Message>{{"abi", "Driver efa does not support the kernel ABI of 2"},
                            {"gpu-memory", "torch.OutOfMemoryError: CUDA out of memory."},
                            {"link-down", "fabric-check: error: n[2-3]: a:1 is Down [link-down]"}})
    EXPECT_EQ(first_two_causes(guesses + text).at(0), cause);
  EXPECT_TRUE(explained(guesses + "Detected 1 oom_kill event").causes.at(0).words.starts_with("not the network: "));
}

const std::string echo_line = "[rank0]: Connection closed by peer [10.0.0.2]:4011\n";
const std::string lost_line =
    "7: gpu12:20:31 [3] net_ib.cc:99 NCCL WARN NET/IB: Got completion from peer 10.0.0.2<4011> with status=12 hca "
    "mlx5_3\n";

TEST(Explain, NamesTheNodeThePortAndTheFirstRankToFail) {
  const Explanation lost = explained(echo_line + lost_line);
  EXPECT_TRUE(lost.evidence.at(1).ends_with("(rank 7 on gpu12, port mlx5_3, peer 10.0.0.2)")) << lost.evidence[1];
  EXPECT_EQ(lost.first_to_fail, "rank 7 on gpu12");
  EXPECT_EQ(explained(echo_line).first_to_fail, "rank 0");
  EXPECT_EQ(explained(echo_line + "srun: error: n4: task 9: Killed\n").first_to_fail, "rank 9 on n4");
  EXPECT_EQ(
      explained(echo_line + "Root Cause (first observed failure):\n[0]:\n  host : n5\n  rank : 12 (local_rank: 4)")
          .first_to_fail,
      "rank 12 on n5");
}

Result<std::string> excerpt_of(const std::string& log, off_t size = 0) {
  const Fd file{memfd_create("log", 0)};
  write_all(file.get(), log);
  if (size > 0 && ftruncate(file.get(), size) != 0) return "";
  lseek(file.get(), 0, SEEK_SET);
  return read_log_excerpt(file.get());
}

TEST(Explain, ARanksDeathIsTheCauseOnlyIfItCameFirst) {
  const std::string death =
      "[rank11]: OSError: Disk quota exceeded\nsrun: error: gpu08: task 11: Exited with exit code 1\n";
  const std::string loss =
      "gpu07:1:2 [0] NCCL WARN NET/IB: Got completion from peer 10.0.0.8<1> with status=12 hca mlx5_3\n";
  EXPECT_EQ(first_two_causes(death + loss).at(0), "program");
  EXPECT_EQ(explained(death + loss).first_to_fail, "rank 11 on gpu08");
  EXPECT_EQ(first_two_causes(loss + death).at(0), "dead");
  EXPECT_EQ(explained(loss + death).first_to_fail, "node gpu07");
  EXPECT_EQ(
      first_two_causes("srun: error: n17: task 130: Segmentation fault\nreadv failed: Connection reset by peer").at(0),
      "program");
  EXPECT_EQ(first_two_causes("srun: error: Node failure on gpu08\n" + loss).at(0), "node");
  EXPECT_EQ(explained("srun: error: n1: tasks 0-7: Terminated\nsrun: error: n2: task 9: Aborted").first_to_fail,
            "rank 9 on n2");
}

TEST(Explain, WhatAJobGotOverIsNoCause) {
  const std::string loss =
      "gpu07:1:2 [0] NCCL WARN NET/IB: Got completion from peer 10.0.0.8<1> with status=12 hca mlx5_3\n";
  EXPECT_EQ(first_two_causes("CUDA out of memory.\nattempting to recover from OOM\n" + loss).at(0), "dead");
  EXPECT_EQ(first_two_causes("fabric-check: warning: n7: it is slow [link-slow]\nCUDA out of memory.").at(0),
            "gpu-memory");
  const std::string flushed =
      "gpu02:1:2 [0] NCCL WARN NET/IB: Got completion from peer 10.0.0.9<1> with status=5 hca mlx5_0\n";
  EXPECT_EQ(explained(flushed + loss).first_to_fail, "node gpu07");
}

TEST(Explain, ALongLogGivesWhatItsFewLinesWouldWhereverTheyAre) {
  std::string filler;
  while (filler.size() < max_paste_bytes + (64 << 10)) filler += "step 1234: loss 0.5; ibv_reg_mr took 2 ms\n";
  const std::string few = echo_line + lost_line + card_with("Down", "InfiniBand");
  for (std::size_t shift = 0; shift < 400; shift += 57) {
    // They lie across the end of a piece that is read.
    const std::string before = filler.substr(0, max_paste_bytes + (64 << 10) - shift);
    const std::string excerpt = excerpt_of(join({before, few + filler}, "\n")).value();
    EXPECT_LT(excerpt.size(), 100 << 10);
    EXPECT_EQ(explanation_lines(explained(excerpt)), explanation_lines(explained(few))) << shift;
  }
  for (const KnownError& error : known_errors()) {
    const std::string line = fmt::format("{} {} .", error.text, error.then);
    EXPECT_TRUE(shows_error(excerpt_of(std::string(max_paste_bytes, '.') + line).value(), error)) << line;
  }
  EXPECT_EQ(excerpt_of("", max_log_bytes + 1).error(), "larger than the limit of 1073741824 bytes");
}

std::string ports_read_from(const std::string& text) {
  Lines parts;
  for (const PastedMachine& machine : parse_pasted_machines(text).value_or(std::vector<PastedMachine>{})) {
    for (const Port& port : machine.inventory.ports)
      parts.push_back(
          fmt::format("{} {} {} {}", machine.name, port.label(), name_of(port.fabric), name_of(port.state)));
    append(parts, machine.remarks);
  }
  return join(parts, ";");
}

TEST(Explain, ReadsTablesAndStatesNothingThatTheyDoNotShow) {
  EXPECT_EQ(ports_read_from("n1: mlx5_0 port 1 ==> ib0 (Up)\nn1: mlx5_1 port 1 ==> net1 (Down)\n"),
            "n1 mlx5_0:1 ib active;mlx5_1:1 is down; its link layer is not shown");
  EXPECT_EQ(ports_read_from("0000:3b:00.0 mlx5_0 (MT4123 - MCX6) CX6 fw 20.39.1002 port 1 (DOWN  ) ==> ens1 (Down)"),
            " mlx5_0:1 roce down");
  EXPECT_EQ(ports_read_from("rxe0\t1\t1\t0000:0000:0000:0000:0000:ffff:0a01:0005\t10.1.0.5  \tv2\teth0"),
            " rxe0:1 roce active;rxe0:1 is taken to be Active; its state is not shown");
  EXPECT_EQ(ports_read_from("fabric-check: n[1-2]  mlx5_0:1  ib  active  400  yes"),
            "n1 mlx5_0:1 ib active;n2 mlx5_0:1 ib active");
  EXPECT_EQ(ports_read_from("mlx5_0 port 1 ==> ib0 (Down)"),
            "mlx5_0:1 has its IPoIB interface down; the port's own state is not shown");
  EXPECT_EQ(ports_read_from("0000:5e:00.0 mlx5_1 (MT4119) dual port QSFP28 fw 16.35 port 1 (ACTIVE) ==> ib1 (Down)"),
            " mlx5_1:1 ib active");
  EXPECT_EQ(ports_read_from("link rdmap16s27/1 state ACTIVE physical_state LINK_UP").find("roce"), std::string::npos);
}

TEST(Explain, NeverMergesTwoHosts) {
  for (const std::string prompt :
       {"ann@{}:~$ ", "[root@{} tmp]# ", "(base) ann@{}:/opt$ ", "ann@login:~$ ssh {} ", "[ann@login ~]$ srun -w {} ",
        "ann@{} ~ % ", "On {}:\n", "node {}:\n", "---------------\n{} (3)\n---------------\n",
        "\x1b]0;title\a\x1b[01;32mann@{}\x1b[00m:~$ "}) {
    const auto typed = [&](const char* host) { return fmt::format(fmt::runtime(prompt), host) + "ibdev2netdev\n"; };
    EXPECT_EQ(ports_read_from(typed("a") + "x0 port 1 ==> ib0 (Up)\n" + typed("b") + "x1 port 1 ==> eth0 (Down)\n"),
              "a x0:1 ib active;b x1:1 roce down")
        << prompt;
  }
  const std::string down = "x0 port 1 ==> eth0 (Down)\n";
  const std::string up = "x0 port 1 ==> eth0 (Up)\n";
  EXPECT_EQ(ports_read_from("$ ssh 10.0.0.1 ibdev2netdev\n" + down + "$ ssh 10.0.0.2 ibdev2netdev\n" + up),
            "10.0.0.1 x0:1 roce down;10.0.0.2 x0:1 roce active");
  EXPECT_EQ(ports_read_from("The bad one has\n" + down + "and a good one\n" + up), " x0:1 roce down; x0:1 roce active");
}

TEST(Explain, ItsTableNamesOnlyRealCausesAndCodes) {
  std::set<std::string_view> defined;
  for (const Cause& cause : known_causes()) {
    defined.insert(cause.id);
    EXPECT_TRUE(cause.code.empty() || find_check(cause.code) != nullptr) << cause.code;
  }
  std::set<std::string_view> used;
  for (const KnownError& error : known_errors()) {
    used.insert(error.causes.begin(), error.causes.end());
    EXPECT_FALSE(explained(std::string{error.text} + " " + std::string{error.then} + " .").causes.empty())
        << error.text;
  }
  used.erase("");
  EXPECT_EQ(used, defined);
}

TEST(Explain, NamesAPortWhoseSecondAddressIsInItsPeersSubnet) {
  const auto mismatches = [](const std::vector<std::vector<std::string>>& addresses) {
    Job job;
    std::list<LocalMachine> machines;
    for (const std::vector<std::string>& own : addresses) {
      Port port{.device = "mlx5_0", .fabric = Fabric::roce, .state = PortState::active};
      for (const std::string& address : own)
        port.gids.push_back({static_cast<int>(port.gids.size()), GidKind::roce_v2_ipv4, "::ffff:" + address});
      job.hosts.push_back("n" + std::to_string(job.hosts.size()));
      machines.emplace_back(NodeContext{.read_inventory = [port](Partitions /*wanted*/) { return Inventory{{port}}; },
                                        .opens_devices = false});
    }
    return checks::gid_mismatch.nodes_in(check_offline(job, machines).findings).text();
  };
  EXPECT_EQ(mismatches({{"10.9.0.1", "10.1.0.1"}, {"10.1.0.2"}}), "0");
  EXPECT_EQ(mismatches({{"10.1.0.1", "10.9.0.1"}, {"10.1.0.2"}}), "");
  EXPECT_EQ(mismatches({{"10.9.0.1"}, {"10.1.0.2"}}), "");
}

}  // namespace
}  // namespace fabric_check
