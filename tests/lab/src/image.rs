//! What guests boot from, and the package mirror that goes with it.

use crate::cache::{CACHE, Recipe, lab_file};
use std::path::PathBuf;

/// What the install stage asks for, kernel headers aside.
const NODE_PACKAGES: &str =
    "nfs-common open-iscsi multipath-tools lvm2 thin-provisioning-tools iptables";
/// Also on the mirror, for scenarios to install or to name in [`Image::with`].
const SPARE_PACKAGES: &str = "ufw firewalld iptables-persistent nftables cryptsetup systemd-timesyncd jq network-manager openssh-server gnupg python3-apt";
/// What turns a root into a virtual machine. Debian 12 only.
const VM_PACKAGES: &str = "linux-image-cloud-amd64 zstd e2fsprogs qemu-guest-agent grub-pc-bin grub-efi-amd64-signed shim-signed";
const VM_HEADERS: &str = "linux-headers-cloud-amd64";
/// What runs pods, and what they are made of.
const POD_PACKAGES: &str = "containerd runc containernetworking-plugins busybox-static catatonit";

#[derive(Clone, Debug)]
pub struct Image {
    suite: &'static str,
    prepared: bool,
    extra: Vec<String>,
    /// Folders of packages that the mirror lacks, each with the names to install.
    debs: Vec<(PathBuf, &'static str)>,
}

impl Image {
    /// Debian 12 with the install stage's packages already in place, which saves most of a first
    /// boot.
    pub fn debian12() -> Self {
        Self {
            suite: "bookworm",
            prepared: true,
            extra: Vec::new(),
            debs: Vec::new(),
        }
    }

    pub fn debian13() -> Self {
        Self {
            suite: "trixie",
            ..Self::debian12()
        }
    }

    /// As a cloud would supply it: the node has to install its packages.
    pub fn stock(self) -> Self {
        Self {
            prepared: false,
            ..self
        }
    }

    /// Preinstalls packages from the lab's mirror, named with spaces between.
    pub fn with(mut self, packages: &str) -> Self {
        self.extra
            .extend(packages.split_whitespace().map(String::from));
        self
    }

    /// Preinstalls packages from a folder of them.
    pub fn with_debs(mut self, folder: PathBuf, packages: &'static str) -> Self {
        self.debs.push((folder, packages));
        self
    }

    /// A folder with packages of Debian's main and contrib, and with what they need that
    /// [`Self::vm_root`] lacks.
    pub fn debs(&self, packages: &str) -> PathBuf {
        Recipe::new("debs")
            .online()
            .arg(format!("{} contrib", self.suite))
            .arg(self.vm_root())
            .args(packages.split(' '))
            .build()
    }

    /// The root folder of a container. Shared: never write to it.
    pub fn root(&self) -> PathBuf {
        self.install("linux-image-lab-amd64", "linux-headers-lab-amd64")
    }

    /// A qcow2 disk that boots by BIOS or UEFI and runs cloud-init. Shared: never write to it.
    pub fn disk(&self) -> PathBuf {
        self.disk_by("disk")
    }

    /// The same with its root on LVM, labelled for SELinux, and with no boot loader.
    pub fn lvm_disk(&self) -> PathBuf {
        self.disk_by("lvm-disk")
    }

    /// The same in 10 GiB, with the partitions of a vendor's cloud image.
    pub fn cloud_disk(&self) -> PathBuf {
        self.disk_by("cloud-disk")
    }

    fn disk_by(&self, recipe: &'static str) -> PathBuf {
        let recipe = Recipe::new(recipe).arg(self.vm_root()).arg(tools());
        recipe
            .source(lab_file("guest/common"))
            .source(lab_file("guest/vm"))
            .build()
            .join("disk.qcow2")
    }

    /// The root folder that [`Self::disk`] is made from, with `vmlinuz` and `initrd.img`.
    pub fn vm_root(&self) -> PathBuf {
        assert_eq!(self.suite, "bookworm", "virtual machines are Debian 12");
        self.install(VM_PACKAGES, VM_HEADERS)
    }

    pub(crate) fn suite(&self) -> &'static str {
        self.suite
    }

    /// Debian's own packages, in a repository signed by the lab.
    pub fn repository(&self) -> PathBuf {
        let mut packages = vec![NODE_PACKAGES, SPARE_PACKAGES];
        if self.suite == "bookworm" {
            packages.extend([
                VM_PACKAGES,
                VM_HEADERS,
                "dnf rpm zypper cryptsetup-initramfs multipath-tools-boot",
            ]);
        }
        let debs = Recipe::new("debs")
            .online()
            .arg(self.suite)
            .arg(self.base());
        apt_repository(debs.args(packages.join(" ").split(' ')).build())
    }

    fn base(&self) -> PathBuf {
        Recipe::new("root").online().arg(self.suite).build()
    }

    fn install(&self, kernel: &str, headers: &str) -> PathBuf {
        let prepared = if self.prepared {
            format!("{NODE_PACKAGES} {headers}")
        } else {
            String::new()
        };
        let (key, debian) = (signing_key(), self.repository());
        let install = |root: PathBuf, repository: PathBuf, packages: &str| {
            Recipe::new("install")
                .arg(root)
                .arg(&key)
                .unkeyed(&debian)
                .arg(repository)
                .args(packages.split(' '))
                .build()
        };
        let mut root = self.base();
        for packages in [kernel, &prepared, &self.extra.join(" ")] {
            if !packages.is_empty() {
                root = install(root, kernel_repository(1), packages);
            }
        }
        for (folder, packages) in &self.debs {
            root = install(root, apt_repository(folder.clone()), packages);
        }
        root
    }
}

/// A folder with `public.gpg`, `public.asc` and `secret.gpg`.
pub fn signing_key() -> PathBuf {
    Recipe::new("key").build()
}

/// Stand-in packages for kernel `6.1.0-ABI-lab-amd64` alone. Containers start on ABI 1.
pub fn kernel_repository(abi: u32) -> PathBuf {
    apt_repository(Recipe::new("kernel-debs").arg(abi.to_string()).build())
}

/// A flat repository of a folder of packages, signed by the lab.
pub fn apt_repository(debs: PathBuf) -> PathBuf {
    Recipe::new("apt-repository")
        .arg(signing_key())
        .arg(debs)
        .build()
}

/// A folder that holds `opt/lab/bin`.
pub(crate) fn tools() -> PathBuf {
    let host = ["etcd", "etcdctl", "zstd"].map(|name| format!("/usr/bin/{name}"));
    let conda = [
        "kube-apiserver",
        "kube-controller-manager",
        "kube-scheduler",
        "kubelet",
        "kubectl",
    ];
    let runtime = [
        "bin/containerd",
        "bin/containerd-shim-runc-v2",
        "bin/ctr",
        "sbin/runc",
    ];
    let network = ["lib/cni/bridge", "lib/cni/host-local", "lib/cni/loopback"];
    let unpacked = pod_packages().join("usr");
    Recipe::new("tools")
        .args(host)
        .args(conda.map(|name| format!("{CACHE}/conda/bin/{name}")))
        .args(
            runtime
                .iter()
                .chain(&network)
                .map(|path| unpacked.join(path)),
        )
        .build()
}

/// The files of [`POD_PACKAGES`].
pub(crate) fn pod_packages() -> PathBuf {
    unpacked(&Image::debian12(), POD_PACKAGES)
}

/// The files of some packages. Installed, they could displace the host's own container runtime.
pub(crate) fn unpacked(image: &Image, packages: &str) -> PathBuf {
    let debs = Recipe::new("debs")
        .online()
        .arg(image.suite)
        .arg(image.base());
    Recipe::new("unpack")
        .arg(debs.args(packages.split(' ')).build())
        .build()
}
