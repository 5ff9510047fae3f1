//! Several processes on one store share a connection, whatever becomes of the one that holds it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::sync::mpsc;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::frame_proxy::{FrameProxy, Verdict};
use crate::support::mcp::Server;
use crate::support::{
    BRAID, Process, Project, Relay, Replica, TIMEOUT, assert_mentions, stderr_of_refusal, stdout_of, wait_until,
};

/// A skein with the strand `demo-1`, which syncs through a proxy.
struct Scene {
    relay: Relay,
    proxy: FrameProxy,
    replica: Replica,
}

impl Scene {
    fn new() -> Self {
        let relay = Relay::start();
        let proxy = FrameProxy::start(relay.url());
        let replica = Replica::init(&proxy.url);
        replica.project.write_jsonl("seed.jsonl", [json!({"id": "demo-1", "title": "First"})]);
        replica.run_confirmed(&["import", "seed.jsonl"]);
        Self { relay, proxy, replica }
    }

    fn start_server(&self) -> Server {
        self.start_server_with_timeout("30")
    }

    /// Starts `braid mcp`, and waits until it is syncing.
    fn start_server_with_timeout(&self, seconds: &str) -> Server {
        let mut command = self.replica.braid(&["mcp", "--extended"]);
        command.env("BRAID_SYNC_TIMEOUT", seconds);
        let mut server = Server::spawn(command);
        wait_until("a write is confirmed", || sync_status_of_write(&mut server) == "confirmed");
        server
    }

    #[track_caller]
    fn wait_for_connections(&self, count: u64) {
        wait_until("the relay has that many clients", || self.relay.metric("connections") == count);
    }

    /// The link's file with this ending.
    fn link_file(&self, ending: &str) -> PathBuf {
        let url_hash = blake3::hash(self.proxy.url.as_bytes()).to_hex();
        self.replica.project.store_folder().join(format!("link1-{}.{ending}", &url_hash[..16]))
    }
}

fn sync_status_of_write(server: &mut Server) -> Value {
    let reply = server.call_tool("braid_comment", json!({"id": "demo-1", "text": "Still here"}));
    serde_json::from_str::<Value>(&reply).unwrap()["result"]["structuredContent"]["sync"].clone()
}

#[test]
fn servers_share_one_connection_and_one_of_them_takes_over_from_a_killed_holder() {
    let scene = Scene::new();
    let holder = scene.start_server();
    let mut others = [scene.start_server(), scene.start_server(), scene.start_server()];
    scene.wait_for_connections(1);

    holder.kill();

    for server in &mut others {
        assert_eq!(sync_status_of_write(server), "confirmed");
    }
    scene.wait_for_connections(1);
    scene.proxy.refuse_new_connections();
    scene.replica.run_confirmed(&["claim", "demo-1"]);
}

#[test]
fn a_command_with_no_network_waits_for_a_server_that_is_about_to_take_over() {
    let scene = Scene::new();
    let holder = scene.start_server();
    let successor = scene.start_server();
    scene.wait_for_connections(1);
    successor.signal(Signal::STOP);
    holder.kill();
    scene.proxy.refuse_new_connections();

    let mut claim = Process::spawn(&mut scene.replica.braid(&["claim", "demo-1", "--require-sync"]));
    claim.wait_until("it has failed to connect", |_| scene.proxy.has_refused_a_connection());
    scene.proxy.take_new_connections();
    successor.signal(Signal::CONT);

    assert!(claim.wait_for_exit().success());
}

#[test]
#[ignore = "needs root"]
fn another_server_answers_for_a_suspended_holder_until_it_goes_on() {
    let scene = Scene::new();
    let holder = scene.start_server();
    // With this timeout it would not find out by itself, within the test, that the holder has stopped.
    let mut other = scene.start_server_with_timeout("600");
    scene.wait_for_connections(1);
    // A process that is suspended while it writes would keep the store's lock, which is another matter.
    scene.replica.run(&["sync"]);
    holder.signal(Signal::STOP);

    // Only the command is to be without a network, and the loopback of a new namespace has nothing on it.
    let mut claim = scene.replica.project.program("unshare");
    claim.args(["--net", BRAID, "claim", "demo-1", "--require-sync"]).env("BRAID_SYNC_TIMEOUT", "30");
    stdout_of(&mut claim);

    holder.signal(Signal::CONT);
    scene.wait_for_connections(1);
    assert_eq!(sync_status_of_write(&mut other), "confirmed");
}

#[test]
fn the_web_client_holds_the_link_too() {
    let scene = Scene::new();
    let mut ui = Process::spawn(&mut scene.replica.braid(&["ui", "--no-browser"]));
    ui.wait_until("it holds the link", |_| scene.link_file("lock").exists());
    scene.proxy.refuse_new_connections();

    scene.replica.run_confirmed(&["claim", "demo-1"]);
}

#[test]
#[ignore = "needs root"]
fn a_command_that_can_neither_connect_nor_write_the_store_names_setup() {
    let scene = Scene::new();
    let _holder = scene.start_server();
    let project = &scene.replica.project;

    let script = r#"mount --bind -o ro "$1" "$1" && exec "$2" sync"#;
    let mut sync = project.program("unshare");
    sync.args(["--net", "--mount", "sh", "-c", script, "sh"]).arg(project.store_folder()).arg(BRAID);

    assert_mentions(&stderr_of_refusal(&mut sync), &["cannot connect", "braid setup HOST --write"]);
}

#[test]
fn a_bid_through_the_holder_does_not_wait_for_the_catch_up() {
    let scene = Scene::new();
    let _holder = scene.start_server();
    let (bid_was_sent, wait_for_bid) = mpsc::channel();
    scene.proxy.set_rule(move |frame| {
        if frame["type"] == "append" {
            bid_was_sent.send(()).ok();
        }
        if frame["type"] == "opened" { Verdict::Drop } else { Verdict::Pass }
    });

    let _claim = Process::spawn(&mut scene.replica.braid(&["claim"]));

    wait_for_bid.recv_timeout(TIMEOUT).unwrap();
}

/// Has a more urgent strand reach the log unseen by the holder, which hears nothing until a bid has been sent.
fn add_urgent_strand_behind_next_bid(scene: &Scene) {
    let mut other_replica = Some(scene.replica.add_replica(&scene.relay.url()));
    scene.proxy.set_rule(move |frame| {
        if frame["type"] == "append"
            && let Some(other_replica) = other_replica.take()
        {
            other_replica.run_confirmed(&["create", "Urgent", "--priority", "0"]);
        }
        Verdict::Pass
    });
    scene.proxy.hold_answers_until_next_append();
}

#[test]
fn a_command_that_bids_before_it_has_caught_up_gets_only_the_first_strand() {
    let scene = Scene::new();
    let _holder = scene.start_server();
    add_urgent_strand_behind_next_bid(&scene);

    let claimed = scene.replica.run_json(&["claim", "--require-sync"]);

    assert_eq!(claimed["strand"]["title"], "Urgent");
    assert_eq!(scene.replica.run_json(&["show", "demo-1"])["status"], "open");
}

#[test]
fn a_server_that_is_behind_gets_only_the_first_strand() {
    let scene = Scene::new();
    let mut holder = scene.start_server();
    add_urgent_strand_behind_next_bid(&scene);

    assert_mentions(&holder.call_tool("braid_claim", json!({})), &["Urgent", "confirmed"]);
    assert_eq!(scene.replica.run_json(&["show", "demo-1"])["status"], "open");
}

/// The command sends its bid again, and is told that the id is taken. It must see that the entry is its own.
#[test]
fn a_bid_that_won_just_as_the_holder_died_is_granted() {
    let scene = Scene::new();
    let holder = scene.start_server();
    let (bid_was_stored, wait_for_bid) = mpsc::channel();
    let mut is_first_answer = true;
    scene.proxy.set_rule(move |frame| {
        if frame["type"] != "appended" || !is_first_answer {
            return Verdict::Pass;
        }
        is_first_answer = false;
        bid_was_stored.send(()).unwrap();
        Verdict::Drop
    });

    let mut claim = Process::spawn(&mut scene.replica.braid(&["claim", "--json", "--require-sync"]));
    wait_for_bid.recv_timeout(TIMEOUT).unwrap();
    holder.kill();

    assert!(claim.wait_for_exit().success());
    let claimed: Value = serde_json::from_str(&claim.stdout()).unwrap();
    assert_eq!(claimed["strand"]["id"], "demo-1");
}

#[test]
fn a_bid_that_lost_is_not_saved_when_the_winner_cannot_be_read() {
    let scene = Scene::new();
    let rival = scene.replica.add_replica(&scene.relay.url());
    scene.proxy.set_rule(move |frame| match frame["type"].as_str().unwrap() {
        "append" => {
            rival.run_confirmed(&["claim", "demo-1"]);
            Verdict::Pass
        }
        "appended" => Verdict::PassAndHangUp,
        "entry" => Verdict::Drop,
        _ => Verdict::Pass,
    });

    let refusal = stderr_of_refusal(&mut scene.replica.braid(&["claim", "demo-1"]));

    assert_mentions(&refusal, &["another claim reached the relay first", "do not start on it"]);
    scene.proxy.refuse_new_connections();
    assert_eq!(scene.replica.run_json(&["show", "demo-1"])["status"], "open");
}

/// A sandboxed command can put anything in the store's folder, and the processes outside must not be led elsewhere.
#[test]
fn nothing_is_written_through_a_symbolic_link_in_the_store() {
    let scene = Scene::new();
    let project = &scene.replica.project;
    let outside = project.home().join("outside");
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("precious"), "as it was").unwrap();

    let store = project.store_folder();
    for path in [scene.link_file("1.answer"), scene.link_file("2.ask"), store.join("timed-out"), store.join("rotation")]
    {
        symlink(outside.join("precious"), path).unwrap();
    }
    let reservation = format!("bid-{}", &blake3::hash(b"demo-1").to_hex()[..16]);
    for path in [scene.link_file("stalled"), store.join("silent-since"), store.join(reservation)] {
        symlink(outside.join("new"), path).unwrap();
    }
    fs::write(scene.link_file("1.ask"), r#"{"follower":1,"is_urgent":true,"jobs":{}}"#).unwrap();
    fs::write(scene.link_file("3.ask"), "nonsense").unwrap();

    let mut holder = scene.start_server();
    assert_mentions(&holder.call_tool("braid_claim", json!({})), &["confirmed"]);
    wait_until("the ask is answered", || !scene.link_file("1.answer").is_symlink());
    holder.kill();

    fs::remove_file(scene.link_file("lock")).unwrap();
    symlink(outside.join("new"), scene.link_file("lock")).unwrap();
    scene.start_server().kill();

    stderr_of_refusal(&mut scene.replica.braid(&["rotate"]));
    scene.proxy.set_rule(|_| Verdict::Drop);
    scene.replica.braid(&["list"]).env("BRAID_SYNC_TIMEOUT", "0.2").output().unwrap();

    assert_eq!(fs::read_to_string(outside.join("precious")).unwrap(), "as it was");
    assert!(!outside.join("new").exists());
}

#[test]
fn a_store_whose_file_leads_to_another_is_refused() {
    let scene = Scene::new();
    let store_file = scene.replica.project.store_file();
    let other = Project::with_skein();
    fs::remove_file(&store_file).unwrap();
    symlink(other.store_file(), &store_file).unwrap();

    let refusal = stderr_of_refusal(&mut scene.replica.braid(&["create", "T"]));

    assert_mentions(&refusal, &["symbolic link"]);
    assert!(other.export().is_empty());
}
