//! What a [`World`] holds, which machine is the current one, and the outcome of the last action.
//!
//! An *action* is a command or a request that the scenario's user makes. A *link* is the runner's TCP proxy between one
//! machine and the relay. The *bare* client and node are the runner's own, and can send what no braid would.

use std::collections::{BTreeMap, HashMap};

use cucumber::gherkin::Step;
use tokio::process::Child;

use crate::browser::Browser;
use crate::checks::secrets::{Secrets, new_secret};
use crate::mcp::{HttpSession, StdioSession};
use crate::outcome::{Outcome, Status};
use crate::sharing::{BareNode, Node};
use crate::sync::{BareClient, GitRepository, Link, LinkFault, Relay, ServerKind, WebProxy};
use crate::system::machine::Machine;
use crate::upstream::Upstream;

/// A command that goes on while other steps are taken.
#[derive(Debug)]
pub struct BackgroundCommand {
    /// The index of the machine on which it runs.
    pub machine: usize,
    pub words: Vec<String>,
    pub process: Child,
}

/// A tool call that was sent without waiting for its reply.
#[derive(Clone, Debug)]
pub struct BackgroundCall {
    pub request_id: u64,
    pub tool: String,
}

/// One scenario's state. Dropping it kills the scenario's processes and removes its folders.
#[derive(Debug, Default, cucumber::World)]
#[world(init = Self::new)]
pub struct World {
    /// Unless machines are named, the scenario's skein is made on the first.
    pub machines: Vec<Machine>,
    /// The index of the machine on which actions happen.
    pub current_machine: usize,

    /// Every relay, oldest first. The machines' links lead to the first.
    pub relays: Vec<Relay>,
    /// Whether the scenario is a twin, in which a git remote stands in for each relay.
    pub is_over_git: bool,
    pub bare_client: Option<BareClient>,
    pub web_proxy: Option<WebProxy>,
    /// The number of entries in the skein's log, when a step last measured it.
    pub measured_log_length: Option<u64>,

    /// Each machine's node, by the name of the machine.
    pub nodes: BTreeMap<String, Node>,
    pub bare_node: Option<BareNode>,
    pub upstreams: Vec<Upstream>,
    pub browser: Option<Browser>,

    pub background_command: Option<BackgroundCommand>,
    pub background_call: Option<BackgroundCall>,
    pub http_session: Option<HttpSession>,
    pub stdio_session: Option<StdioSession>,

    /// What nothing may show.
    pub secrets: Secrets,
    /// The values of the placeholders that steps have defined, such as `request` for `${request}`.
    pub remembered: HashMap<String, String>,

    /// The outcome of the last action, even if that failed. Most steps use [`World::outcome`] instead.
    pub last: Outcome,
    /// Whether the last action failed, and no step has yet said that it should.
    has_unexpected_failure: bool,
    /// Whether the action before the latest `it may fail` step did fail.
    pub has_failed_as_allowed: bool,

    /// The scenario's steps, so that an action can look ahead for a step that will compare the state.
    pub(super) steps: Vec<Step>,
    /// The state before the last action, if a step is going to compare it.
    pub(super) state_before_action: Option<String>,
}

impl World {
    fn new() -> Self {
        let mut world = Self::default();
        world.add_machine(Machine::default());
        world.remember("secret", new_secret());
        world
    }

    /// Defines the placeholder `${name}`.
    pub fn remember(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.remembered.insert(name.into(), value.into());
    }

    /// The current machine.
    pub fn machine(&self) -> &Machine {
        &self.machines[self.current_machine]
    }

    /// The current machine, to change.
    pub fn machine_mut(&mut self) -> &mut Machine {
        &mut self.machines[self.current_machine]
    }

    /// Adds a machine, and makes it the current one.
    pub fn add_machine(&mut self, machine: Machine) {
        self.current_machine = self.machines.len();
        self.machines.push(machine);
    }

    /// Makes the machine of this name the current one. If there is none, it is made, with its own link to the relay.
    pub async fn switch_to(&mut self, name: &str) {
        self.assert_no_unexpected_failure();
        match self.machines.iter().position(|machine| machine.name.as_deref() == Some(name)) {
            Some(index) => self.current_machine = index,
            None => {
                self.add_machine(Machine::named(name));
                if self.is_over_git {
                    // The scenario was written for a relay, which is asked by every command.
                    self.machine_mut().set_variable("BRAID_FETCH_INTERVAL", "0");
                }
                self.relay_mut().reset_link(name, LinkFault::None).await;
            }
        }
    }

    /// Starts a relay, or a git remote that stands in for one.
    pub async fn add_relay(&mut self, kind: ServerKind) {
        let mut relay = Relay::new(kind);
        relay.start().await;
        self.relays.push(relay);
    }

    /// The repository of the newest git remote.
    pub fn git_repository(&self) -> GitRepository {
        self.relays.iter().rev().find_map(Relay::git_repository).expect("a git remote")
    }

    /// The first relay, which is the one that steps mean by "the relay".
    pub fn relay(&self) -> &Relay {
        self.relays.first().expect("a relay")
    }

    /// The first relay, to change.
    pub fn relay_mut(&mut self) -> &mut Relay {
        self.relays.first_mut().expect("a relay")
    }

    /// The current machine's link to the relay.
    pub fn link(&self) -> &Link {
        let name = self.machine().name.as_ref().expect("a named machine");
        self.relay().link(name)
    }

    /// Whether the current machine has a node, running or not.
    pub fn has_node(&self) -> bool {
        self.machine().name.as_ref().is_some_and(|name| self.nodes.contains_key(name))
    }

    /// The newest upstream, which is the one that steps mean by "the upstream".
    pub fn upstream(&self) -> &Upstream {
        self.upstreams.last().expect("an upstream")
    }

    /// The doc id of the scenario's own skein, which is the first that it made.
    pub fn doc_id(&self) -> &str {
        self.secrets.doc_ids.first().expect("a skein")
    }

    /// Connects a new bare client to the relay, for the log of the scenario's skein. It has not opened the log.
    pub async fn connect_bare_client(&self) -> BareClient {
        let (_prefix, log_secret) = bech32::decode(self.doc_id()).unwrap();
        BareClient::connect(self.relay(), log_secret).await
    }

    /// Keeps `outcome` as that of the last action. A failure counts as unexpected until a step calls `accept_status`.
    pub fn record(&mut self, outcome: Outcome) {
        self.has_unexpected_failure = outcome.status != Status::Success;
        self.last = outcome;
    }

    /// Checks that the last action ended in one of these ways, and lets the scenario go on even if that is a failure.
    pub fn accept_status(&mut self, allowed: &[Status]) {
        assert!(allowed.contains(&self.last.status), "expected {allowed:?}");
        self.has_unexpected_failure = false;
    }

    /// Enforces the rule that an action succeeds, unless the next step says that it fails.
    pub fn assert_no_unexpected_failure(&self) {
        assert!(!self.has_unexpected_failure, "the last action failed");
    }

    /// The outcome of the last action, which must not be a failure that no step has expected.
    pub fn outcome(&self) -> &Outcome {
        self.assert_no_unexpected_failure();
        &self.last
    }
}
