//! Output takes the plainest form that its provider has room for.

use crate::clusters::{full, noise, usual};
use crate::common::{ED25519_KEY, FOUR_NODES, Machine, Project, RSA_KEY, assert_has, distros};
use base64::prelude::{BASE64_STANDARD, Engine};
use cozybake::for_tests::profile::Format;

const GZIP: &[u8] = &[0x1f, 0x8b];

#[test]
fn the_one_line_form_is_text_that_fits_aws_and_is_readable_for_rocky() {
    for distro in [distros(Format::CloudInit), distros(Format::Ignition)].concat() {
        let text = Project::empty().ok(&format!("render --distro {distro} --ssh-key '{RSA_KEY}'"));
        assert!(
            text.is_ascii() && text.len() <= 16_384,
            "{distro}: {} bytes",
            text.len()
        );
    }
    let text = Project::empty().ok(&format!(
        "render --distro rocky10 --ssh-key '{ED25519_KEY}'"
    ));
    assert_has(
        &text,
        &["#cloud-config\n", "flannel-backend: none", "kind: Package"],
    );
}

/// The provider's own rule, for a launch that adds no key.
pub fn fits(provider: &str, file: &[u8]) -> bool {
    let fits_aws = file.len() <= 16_384;
    let fits_oci = "user_data".len() + BASE64_STANDARD.encode(file).len() <= 32_000;
    match provider {
        "aws" => fits_aws,
        "oci" => fits_oci,
        _ => fits_aws && fits_oci,
    }
}

#[test]
fn a_usual_cluster_fits_on_every_cloud_init_distro_at_the_size_that_check_gives() {
    for distro in distros(Format::CloudInit) {
        for provider in ["generic", "aws", "oci"] {
            let project = usual(&distro, provider, "");
            project.ok("render --all -o out");
            let check = project.ok("check");
            for name in ["server-1", "server-2", "server-3"] {
                let file = project.read_bytes(&format!("out/{name}/user-data"));
                assert!(
                    fits(provider, &file),
                    "{distro} on {provider}: {} bytes",
                    file.len()
                );
                let row = check.lines().find(|line| line.starts_with(name)).unwrap();
                assert_has(row, &[&format!(" {} of ", file.len())]);
            }
        }
    }
}

#[test]
fn gzip_comes_with_the_way_to_pass_it() {
    let project = padded("generic", 4096);
    for call in ["render --node server-1", "render --all -o out"] {
        let said = project.messages(call);
        assert_has(
            &said,
            &[
                "user-data of `server-1` is gzip",
                "--user-data fileb://FILE",
            ],
        );
    }
    assert!(project.bytes("render --node server-1").starts_with(GZIP));
    assert_has(&project.ok("check"), &["user-data of `server-1` is gzip"]);
    assert_eq!(project.run("render --node agent-1").stderr, b"");
    assert_has(
        &padded("aws", 4096).ok("check"),
        &[
            "fileb://out/server-1/user-data",
            "file://out/agent-1/user-data",
        ],
    );
}

/// A cluster whose first server carries `digits` hex digits.
fn padded(provider: &str, digits: usize) -> Project {
    let noise = noise(digits);
    Project::new(&format!(
        "distro: rocky10\nprovider: {provider}\n{FOUR_NODES}cozystack: {{values: {{noise: x{noise}}}}}"
    ))
}

#[test]
fn each_form_is_used_only_when_the_one_before_does_not_fit() {
    let render = |provider, digits| padded(provider, digits).bytes("render --node server-1");
    let is_packed = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("encoding: gz+b64");
    let [plain, packed, wrapped, gzip] = [
        render("gcp", 0),
        render("oci", 0),
        render("oci", 4096),
        render("aws", 4096),
    ];
    assert!(plain.starts_with(b"#cloud-config") && !is_packed(&plain));
    assert!(packed.starts_with(b"#cloud-config") && is_packed(&packed));
    assert!(wrapped.starts_with(b"Content-Type: multipart/mixed") && wrapped.is_ascii());
    assert!(gzip.starts_with(GZIP));
    for (other, plain) in [(packed, plain), (wrapped, render("gcp", 4096))] {
        assert_eq!(
            Machine::from(&other).all_but_the_program(),
            Machine::from(&plain).all_but_the_program()
        );
    }
}

#[test]
fn the_program_is_shortened_only_as_far_as_its_form_needs() {
    let program = |provider, digits, name| {
        padded(provider, digits)
            .node(name)
            .file("/usr/local/bin/cozybake-node")
            .to_owned()
    };
    let is_commented_and_named = |program: String| {
        (
            program.contains("\n# "),
            program.contains("join_running_server"),
        )
    };
    assert_eq!(
        is_commented_and_named(program("gcp", 0, "server-1")),
        (true, true)
    );
    assert_eq!(
        is_commented_and_named(program("hetzner", 0, "agent-1")),
        (true, true)
    );
    assert_eq!(
        is_commented_and_named(program("oci", 0, "agent-1")),
        (false, true)
    );
    assert_eq!(
        is_commented_and_named(program("aws", 4096, "server-1")),
        (false, false)
    );
}

#[test]
fn the_readable_form_is_kept_up_to_the_limit() {
    let render = |digits| padded("oci", digits).bytes("render --node server-1");
    let sizes: Vec<_> = (0..16_000).step_by(64).collect();
    let readable = sizes.partition_point(|&digits| render(digits).starts_with(b"#cloud-config"));
    let spare = 32_000 - 1024 - BASE64_STANDARD.encode(render(sizes[readable - 1])).len();
    assert!(spare < 128, "{spare} bytes were left");
}

#[test]
fn output_is_measured_as_each_provider_measures_it() {
    let raw: fn(&[u8]) -> usize = <[u8]>::len;
    let base64: fn(&[u8]) -> usize = |bytes| BASE64_STANDARD.encode(bytes).len();
    let providers = [
        ("generic", raw, 16_384, true),
        ("aws", raw, 16_384, true),
        ("oci", base64, 32_000 - 1024, true),
        ("hetzner", raw, 32_768, false),
        ("azure", raw, 65_535, false),
        ("digitalocean", raw, 65_536, false),
        ("openstack", base64, 65_535, true),
    ];
    for (provider, measure, limit, takes_gzip) in providers {
        let (mut fits, mut fails, mut largest) = (0, 200_000, Vec::new());
        while fails - fits > 256 {
            let digits = (fits + fails) / 2;
            let output = padded(provider, digits).run("render --node server-1");
            if output.status.success() {
                (fits, largest) = (digits, output.stdout)
            } else {
                fails = digits
            }
        }
        assert!(
            (limit - 500..=limit).contains(&measure(&largest)),
            "{provider}: {}",
            measure(&largest)
        );
        assert_eq!(largest.is_ascii(), !takes_gzip, "{provider}");
    }
}

#[test]
fn too_large_is_an_error_that_shows_where_the_bytes_go_and_no_node_is_written() {
    let said = padded("aws", 20_000).refused("render --all -o out");
    assert_has(&said, &["`server-1` is 2", "room for 16384", "hint:"]);
    let parts: Vec<_> = said
        .lines()
        .skip(2)
        .filter_map(|line| line.split_whitespace().nth(1))
        .collect();
    assert!(
        parts[..2].contains(&"/etc/cozybake/platform/20-package.yaml"),
        "{said}"
    );
    assert_has(
        &full("rocky10", "aws", "").refused("check"),
        &["cozybake-node", "the SSH keys", "your cloud-config"],
    );
}
