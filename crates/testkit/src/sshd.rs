//! The system's sshd on loopback, with temporary keys and its own configuration.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use nix::sys::signal::Signal;

use crate::port::Port;
use crate::{Programs, eventually, process, program, skip};

/// The ordinary user that `.ci/run` creates. sudo allows it to run only `lctl get_param`.
pub const TEST_USER: &str = "lltop-test";

/// The `lctl` that sudo allows, which `.ci/run` installs. It runs `lctl` in `$LLTOP_TEST_PROGRAMS`.
pub const TEST_LCTL: &str = "/opt/lltop-test/sbin/lctl";

/// A running sshd, which is killed when this is dropped.
pub struct Sshd {
    /// The programs on the `PATH` of a login. Put a stand-in `lctl` here, which [`TEST_LCTL`] then
    /// runs.
    pub remote: Programs,
    /// Contains the keys, and an `ssh` that connects to this server whatever the host name is.
    pub local: Programs,
    program: PathBuf,
    port: Port,
    listener: Option<Child>,
}

impl Sshd {
    /// Starts a server that accepts root and [`TEST_USER`]. Returns `None` if the test must be
    /// skipped.
    pub fn start() -> Option<Self> {
        let (program, ssh) = (program("sshd")?, program("ssh")?);
        if !Path::new(TEST_LCTL).exists() || !Path::new("/run/sshd").exists() {
            return skip("`.ci/run setup` has not prepared this machine");
        }
        if !nix::unistd::geteuid().is_root() {
            return skip("only root's sshd can log in another user");
        }
        let mut sshd = Self {
            remote: Programs::default(),
            local: Programs::default(),
            program,
            port: Port::reserve(),
            listener: None,
        };
        for key in ["host_key", "key"] {
            let made = Command::new("ssh-keygen")
                .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                .arg(sshd.file(key))
                .status();
            assert!(made.expect("ssh-keygen").success());
        }
        sshd.local.put("banner", "Authorised use only\n");
        sshd.authorize("");
        sshd.local.add(
            "ssh",
            &format!(
                r#"exec {} -F {} "$@""#,
                ssh.display(),
                sshd.file("ssh_config").display()
            ),
        );
        sshd.listen();
        sshd.set_host_key_policy("ask");
        Some(sshd)
    }

    /// Replaces the options, such as `command="..."`, of the one authorised key.
    pub fn authorize(&self, options: &str) {
        let key = std::fs::read_to_string(self.file("key.pub")).expect("the public key");
        self.local
            .put("authorized_keys", format!("{options} {key}").trim_start());
    }

    /// Sets the client's `StrictHostKeyChecking`. The server's key is unknown at first.
    pub fn set_host_key_policy(&self, policy: &str) {
        let (folder, port) = (self.local.folder().display(), self.port.number());
        let config = format!(
            "HostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/key\nIdentitiesOnly yes\nIdentityAgent none\n\
             UserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile /dev/null\n\
             StrictHostKeyChecking {policy}\nKexAlgorithms curve25519-sha256\n"
        );
        self.local.put("ssh_config", config);
    }

    /// Ends the server and every connection, as a crash would.
    pub fn kill(&mut self) {
        let Some(mut listener) = self.listener.take() else {
            return;
        };
        // Stop it first, so that it accepts no new connection while its children are being listed.
        process::signal(listener.id(), Signal::SIGSTOP);
        for pid in process::family(listener.id()) {
            process::signal(pid, Signal::SIGKILL);
        }
        let _ = listener.wait();
    }

    /// Starts it again, with the same port and key.
    pub fn restart(&mut self) {
        self.kill();
        self.listen();
    }

    /// What the server has logged since it last started.
    pub fn log(&self) -> String {
        std::fs::read_to_string(self.file("log")).unwrap_or_default()
    }

    /// The path of a file in [`Sshd::local`], such as `known_hosts`.
    pub fn file(&self, name: &str) -> PathBuf {
        self.local.file(name)
    }

    fn listen(&mut self) {
        let (folder, remote, port) = (
            self.local.folder().display(),
            self.remote.folder().display(),
            self.port.number(),
        );
        let config = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host_key\nAuthorizedKeysFile {folder}/authorized_keys\n\
             Banner {folder}/banner\nPidFile none\nStrictModes no\nUsePAM no\nAuthenticationMethods publickey\n\
             AllowUsers root {TEST_USER}\n\
             SetEnv PATH=/opt/lltop-test/sbin:{remote}:/usr/bin:/bin LLTOP_TEST_PROGRAMS={remote}\n"
        );
        self.local.put("sshd_config", config);
        self.local.put("log", "");
        let mut command = Command::new(&self.program);
        command
            .args(["-D", "-f"])
            .arg(self.file("sshd_config"))
            .arg("-E")
            .arg(self.file("log"));
        self.listener = Some(
            command
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .expect("sshd"),
        );
        eventually(|| match self.log() {
            log if log.contains("Server listening") => Ok(()),
            log => Err(format!("sshd did not start: {log}")),
        });
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Adds an `ssh` that connects each of these hosts to its sshd on loopback, and fails for any other
/// host.
pub fn route(programs: &Programs, hosts: &[(&str, &Sshd)]) {
    let arm = |(host, sshd): &(&str, &Sshd)| {
        format!("{host}) exec {} \"$@\" ;;\n", sshd.file("ssh").display())
    };
    programs.add(
        "ssh",
        &format!(
            "for word; do case $word in\n{}esac; done; exit 255",
            hosts.iter().map(arm).collect::<String>()
        ),
    );
}
