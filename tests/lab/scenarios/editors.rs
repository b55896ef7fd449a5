//! A real validator reads the schema.

use cozybake_lab::Lab;

#[test]
fn the_schema_accepts_what_init_writes_and_refuses_mistakes() {
    let lab = Lab::new();
    lab.sh("cozybake init --distro rocky10 --provider oci --servers 10.0.0.10 --agents 10.0.0.20 --root-host cozy.lan");
    let written = std::fs::read_to_string(lab.path("cozybake.yaml")).unwrap();
    for (more, is_valid) in [
        ("", true),
        (
            "x-anchors: [1]\nhost: {zfs: true, sysctls: {vm.swappiness: 1}, files: [{path: /a, content: a, mode: 600}]}\nagent_groups: [{name: a, labels: {gpu: true}}]",
            true,
        ),
        ("host: {firewal: open}", false),
        ("host: {firewall: shut}", false),
        ("api: {port: 70000}", false),
    ] {
        let file: serde_json::Value = serde_saphyr::from_str(&format!("{written}{more}")).unwrap();
        lab.write("file.json", file.to_string());
        let verdict = lab.try_sh("jsonschema --instance file.json cozybake.schema.json");
        assert_eq!(
            (
                verdict.ok(),
                lab.try_sh("cozybake check -c file.json --no-secrets").ok()
            ),
            (is_valid, is_valid),
            "{more}: {verdict}"
        );
    }
}
