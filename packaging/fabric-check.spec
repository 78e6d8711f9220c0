# scripts/package defines product_version, slurm_release and libslurm.
Name:           fabric-check
Version:        %{product_version}
Release:        1.slurm%{slurm_release}%{?dist}
Summary:        Check a Slurm job's fabric before the job starts
License:        Apache-2.0 AND GPL-3.0-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc-c++ libstdc++-static cmake ninja-build pkgconfig slurm-devel rdma-core-devel libnl3-devel libfabric-devel
BuildRequires:  fmt-devel cli11-devel json-devel tomlplusplus-devel expected-devel
# libslurm is opened at run time, so rpm does not find it. Its number changes with each Slurm release.
Requires:       %{libslurm}()(64bit)
Requires:       librdmacm.so.1()(64bit)
Recommends:     libfabric libibmad.so.5()(64bit)

%global __provides_exclude ^fabric_check\\.so

%description
fabric-check proves that a job's nodes can talk over their fabric as the job's
user. It corrects the job's transport variables, or refuses the job and names
the node, the cause and the remedy. From the prolog it also drains the node at
fault and requeues the job.

This build works with Slurm %{slurm_release} only. Installing it enables nothing.

The source is under the Apache License 2.0. The plugin is loaded by Slurm, and
the helper loads libslurm. Slurm is under the GNU General Public License,
version 2 or later, so these binaries, combined with it, are distributed under
the terms of version 3.

%prep
%setup -q

%build
CFLAGS="%{optflags}" CXXFLAGS="%{optflags}" cmake -G Ninja -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_UNITY_BUILD=ON \
  -DCMAKE_INSTALL_PREFIX=%{_prefix} -DCMAKE_INSTALL_LIBDIR=%{_lib} -DCMAKE_INSTALL_LIBEXECDIR=libexec \
  -DCMAKE_MODULE_LINKER_FLAGS=-Wl,-z,lazy
cmake --build build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install build

%preun -f packaging/debian/prerm

%files
%license LICENSE
%{_bindir}/fabric-check
%{_prefix}/%{_lib}/slurm/fabric_check.so
%{_prefix}/libexec/fabric-check
%{_datadir}/fabric-check
%{_datadir}/bash-completion/completions/fabric-check
%doc %{_datadir}/doc/fabric-check
%{_mandir}/man[158]/*
