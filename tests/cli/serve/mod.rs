//! `cozybake serve`, as booting machines and their installers see it.

mod deploy;
mod discovery;
mod export;
mod once;
mod reload;
mod sources;

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Stdio};

use crate::common::{Project, assert_has};
use crate::installer::order_in;

const STATE: &str = "cozybake.installed.json";
const NODES: &str = r#"
nodes:
  - {name: s1, role: server, ip: 10.0.0.10, mac: "52:54:00:00:00:0A", install_disk: nvme-one}
  - {name: a1, role: agent, ip: 10.0.0.20, mac: "52:54:00:00:00:0b", install_disk: /dev/sda}
  - {name: kept, role: agent, ip: 10.0.0.21, mac: "52:54:00:00:00:0c"}
"#;
const S1: &str = "/machine/52-54-00-00-00-0a.ipxe";
const A1: &str = "/machine/52-54-00-00-00-0b.ipxe";
/// Ids of installations.
const OLD: &str = "0123456789ab";
const NEW: &str = "ba9876543210";

fn with_own_files() -> Project {
    let project = Project::new(&format!(
        "distro: rocky9\ninstallers: {{Rocky-9: {{kernel: k, initrd: i}}}}{NODES}"
    ));
    project.write("k", "a kernel").write("i", "0123456789");
    project
}

fn edit(project: &Project, from: &str, to: &str) {
    project.write(
        "cozybake.yaml",
        project.read("cozybake.yaml").replace(from, to),
    );
}

struct Server {
    child: Child,
    address: String,
    lines: Lines<BufReader<ChildStderr>>,
    greeting: String,
}

impl Server {
    fn start(project: &Project) -> Self {
        Self::start_with(project, "")
    }

    fn start_with(project: &Project, more: &str) -> Self {
        let mut command = project.command(&format!("serve --listen 127.0.0.1:0 {more}"));
        command
            .env("XDG_CACHE_HOME", project.path("cache"))
            .env("NO_PROXY", "*")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let mut server = Self {
            child,
            address: String::new(),
            lines,
            greeting: String::new(),
        };
        server.greeting = server.said("serving http://");
        server.address = server
            .greeting
            .rsplit("http://")
            .next()
            .unwrap()
            .replace("/boot.ipxe\n", "");
        server
    }

    /// All that it printed, up to the line with `text`.
    #[track_caller]
    fn said(&mut self, text: &str) -> String {
        let mut said = String::new();
        while !said.contains(text) {
            said += &(self
                .lines
                .next()
                .unwrap_or_else(|| panic!("it ended with: {said}"))
                .unwrap()
                + "\n");
        }
        said
    }

    /// Sent as it is, since a client library would tidy the path.
    fn ask(&self, method: &str, path: &str, headers: &str) -> (u16, String) {
        self.send(method, path, headers, "")
    }

    fn send(&self, method: &str, path: &str, headers: &str, body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream
            .write_all(
                format!("{method} {path} HTTP/1.1\r\nHost: a\r\n{headers}\r\n{body}").as_bytes(),
            )
            .unwrap();
        let mut answer = String::new();
        // A refusal can end in a reset.
        stream.read_to_string(&mut answer).ok();
        (
            answer[9..12].parse().unwrap(),
            answer.split_once("\r\n\r\n").unwrap().1.into(),
        )
    }

    fn status(&self, method: &str, path: &str) -> u16 {
        self.ask(method, path, "").0
    }

    #[track_caller]
    fn get(&self, path: &str) -> String {
        let (status, body) = self.ask("GET", path, "");
        assert_eq!(status, 200, "{path}");
        body
    }

    /// The folder of answers that a boot script names, if it starts an installer.
    fn folder(&self, script: &str) -> Option<String> {
        let script = self.get(script);
        Some(
            script[script.find("/node/")?..]
                .split('/')
                .take(4)
                .collect::<Vec<_>>()
                .join("/"),
        )
    }

    /// Ends a run of the installer, and returns its folder.
    #[track_caller]
    fn report(&self, script: &str, report: &str) -> String {
        let folder = self.folder(script).unwrap();
        assert_eq!(self.status("POST", &format!("{folder}/{report}")), 200);
        folder
    }

    #[track_caller]
    fn install(&self, script: &str) -> String {
        self.report(script, &format!("installed={OLD}"))
    }

    #[track_caller]
    fn order(&self, script: &str) -> Option<String> {
        order_in(&self.get(&format!("{}/ks.cfg", self.folder(script).unwrap())))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn other_machines_get_nothing_and_are_logged() {
    let project = with_own_files();
    let mut server = Server::start(&project);
    assert_eq!(
        server.ask("GET", "/machine/AA-bb-cc-00-00-01.ipxe", ""),
        (404, String::new())
    );
    server.said(r#"give a node `mac: "aa:bb:cc:00:00:01"`"#);
    assert_eq!(server.status("GET", "/machine/52-54-00-00-00-0c.ipxe"), 404);
    server.said("kept: sent to its disk, as it has no `install_disk`");
}

#[test]
fn an_installer_that_stops_is_shown_and_may_try_again() {
    let project = with_own_files();
    let mut server = Server::start(&project);
    let folder = server.folder(S1).unwrap();
    assert_eq!(
        server.status("POST", &format!("{folder}/disk-missing")),
        200
    );
    server.said("s1: stopped with nothing written, as its `install_disk` is not there");
    assert_eq!(server.folder(S1), Some(folder));
}

#[test]
fn only_the_tree_is_served_and_answers_only_under_the_machines_own_token() {
    let project = with_own_files();
    let server = Server::start(&project);
    let folder = server.folder(S1).unwrap();
    for path in [
        "/",
        "/k",
        "/cozybake.secrets.yaml",
        "/files/rocky9/../../cozybake.secrets.yaml",
        "/files/rocky9/..%2f..%2fcozybake.secrets.yaml",
        "/machine/..%2fcozybake.yaml",
        "/node/s1//ks.cfg",
        &format!("{folder}/..%2f..%2f..%2fcozybake.yaml"),
        &format!("{folder}/installed={OLD}"),
        &format!("{}/ks.cfg", folder.replace("/s1/", "/a1/")),
        &format!("{}/ks.cfg", &folder[..folder.len() - 1]),
    ] {
        assert_eq!(server.ask("GET", path, ""), (404, String::new()), "{path}");
    }
    assert_eq!(
        server.status(
            "POST",
            &format!("{}/installed={OLD}", folder.replace("/s1/", "/a1/"))
        ),
        404
    );
    assert!(server.folder(S1).is_some() && server.folder(A1).is_some());
}

#[test]
fn files_come_in_ranges_and_oversized_requests_are_refused() {
    let project = with_own_files();
    let server = Server::start(&project);
    assert_eq!(
        server.ask("GET", "/files/rocky9/initrd", "Range: bytes=3-5\r\n"),
        (206, "345".into())
    );
    assert_eq!(
        server
            .ask(
                "GET",
                "/boot.ipxe",
                &format!("Long: {}\r\n", "a".repeat(20_000))
            )
            .0,
        431
    );
    for header in [
        "Content-Length: 1000000000\r\n",
        "Transfer-Encoding: chunked\r\n",
    ] {
        assert_eq!(
            server
                .ask(
                    "POST",
                    &format!("{}/installed={OLD}", server.folder(S1).unwrap()),
                    header
                )
                .0,
            413
        );
    }
}

#[test]
fn wrong_calls_are_refused_before_anything_is_written() {
    let project = with_own_files();
    for (args, message) in [
        ("", "--listen"),
        ("--listen 0.0.0.0:0", "--url"),
        ("--export out", "--url"),
        ("--export out --url https://boot.example.com", "http://"),
        ("--export out --url 'http://h/${x}'", "boot script"),
        ("--export . --url http://h", "not an empty folder"),
        ("--reinstall s1 --reinstall s2", "did you mean"),
        ("--reinstall kept", "no `install_disk`"),
        ("--reinstall s1=0123", "not an installation's id"),
        ("--reinstall s1=", "not an installation's id"),
        ("--reinstall s1 --reinstall S1=0123456789ab", "two orders"),
        ("--export out --url http://h --reinstall s1", "s1=ID"),
    ] {
        assert_has(&project.refused(&format!("serve {args}")), &[message]);
    }
    for (settings, message) in [
        ("distro: rhel9", "installers: {rhel9: {source: URL}}"),
        ("distro: microos", "no installer"),
        (
            "distro: rocky9\ninstallers: {rocky8: {}}",
            "no machine runs `rocky8`",
        ),
        (
            "distro: rocky9\ninstallers: {rocky9: {kernel: k}}",
            "give both",
        ),
        (
            "distro: rocky9\ninstallers: {rocky9: {kernel: k, initrd: gone}}",
            "gone is not a file",
        ),
        (
            "distro: rocky9\ninstallers: {rocky9: {image: k}}",
            "takes no `image`",
        ),
        (
            "distro: rocky9\ninstallers: {rocky9: {kernel_args: ['a || shell']}}",
            "not a kernel argument",
        ),
        (
            "distro: ubuntu2404\ninstallers: {ubuntu2404: {image: k}}",
            "no ISO that holds casper/vmlinuz",
        ),
        (
            "distro: leap15\nproxy: {url: 'http://proxy:3128'}",
            "through the proxy",
        ),
    ] {
        project.write("cozybake.yaml", format!("{settings}{NODES}"));
        assert_has(&project.refused("serve --listen 127.0.0.1:0"), &[message]);
    }
    assert_has(
        &Project::four_nodes("").refused("serve --listen 127.0.0.1:0"),
        &["no node has both"],
    );
}
