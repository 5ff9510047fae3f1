//! An `Upstream` is an MCP server whose tools a node shares. It lives in the runner, and records all that reaches it.

mod http;
pub mod oauth;
pub mod stdio;
mod tools;

use std::{
    env,
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard},
};

use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinHandle};

pub use self::tools::definition;
use crate::mcp::{LEGACY, MODERN};

/// Small enough that 33 tools need a second page.
const PAGE: usize = 20;

#[derive(Debug, Default)]
pub struct State {
    pub is_modern: bool,
    pub tools: Vec<Value>,
    /// The `params` of each `tools/call`.
    pub calls: Vec<Value>,
    /// Every message that it has been sent, even one that it refused.
    pub received: String,
    /// Each process or HTTP session that it has had.
    pub connections: Vec<Connection>,
    /// Whether the `hang` tool has been told to answer.
    pub released: bool,
    pub authority: Option<oauth::Authority>,
}

#[derive(Debug, Default)]
pub struct Connection {
    /// A process's `arguments`, `folder` and `variables`.
    process: Value,
    pub is_running: bool,
    counted: usize,
}

#[derive(Clone, Debug)]
struct Shared(Arc<Mutex<State>>);

enum Reply {
    Nothing,
    Message(Value),
    Crash,
    /// A message that never ends.
    Flood,
}

/// A flood is this, 1,024 times over.
static FLOOD: [u8; 65_536] = [b'a'; 65_536];

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    fn connect(&self, connection: Connection) -> usize {
        let connections = &mut self.state().connections;
        connections.push(connection);
        connections.len() - 1
    }

    /// `credential` is the secret or token that came with the message.
    async fn answer(&self, message: &Value, connection: usize, credential: &str) -> Reply {
        let (Some(id), Some(method)) = (message.get("id"), message["method"].as_str()) else {
            return Reply::Nothing;
        };
        let (params, is_modern) = (&message["params"], self.state().is_modern);
        let (capabilities, identity) = (json!({"tools": {}}), json!({"name": "upstream", "version": "1"}));
        let mut result = match (method, is_modern) {
            ("initialize", false) => {
                json!({"protocolVersion": LEGACY, "capabilities": capabilities, "serverInfo": identity})
            }
            ("server/discover", true) => json!({
                "supportedVersions": [MODERN], "capabilities": capabilities,
                "_meta": {"io.modelcontextprotocol/serverInfo": identity},
            }),
            ("ping", false) => json!({}),
            ("tools/list", _) => self.page(params["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap())),
            ("tools/call", _) => match tools::call(self, params, connection, credential).await {
                Reply::Message(result) => result,
                mishap => return mishap,
            },
            _ => return Reply::Message(error(id, -32601, "no such method")),
        };
        if is_modern {
            result["resultType"] = "complete".into();
            // A node that believed this would miss a changed tool.
            if method != "tools/call" {
                (result["ttlMs"], result["cacheScope"]) = (3_600_000.into(), "public".into());
            }
        }
        Reply::Message(json!({"jsonrpc": "2.0", "id": id, "result": result}))
    }

    fn page(&self, start: usize) -> Value {
        let tools = &self.state().tools;
        let mut page = json!({"tools": tools.iter().skip(start).take(PAGE).collect::<Vec<_>>()});
        if start + PAGE < tools.len() {
            page["nextCursor"] = (start + PAGE).to_string().into();
        }
        page
    }
}

fn error(id: &Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

#[derive(Debug)]
pub struct Upstream {
    pub is_remote: bool,
    address: SocketAddr,
    shared: Shared,
    serving: JoinHandle<()>,
}

impl Upstream {
    pub async fn start(is_remote: bool, state: State) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, shared) = (listener.local_addr().unwrap(), Shared(Arc::new(state.into())));
        let serving = match is_remote {
            true => tokio::spawn(http::serve(listener, shared.clone())),
            false => tokio::spawn(stdio::serve(listener, shared.clone())),
        };
        Self { is_remote, address, shared, serving }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.shared.state()
    }

    pub fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    pub fn command(&self) -> Vec<String> {
        vec![env::current_exe().unwrap().display().to_string(), stdio::FLAG.into(), self.address.to_string()]
    }

    /// How `capability add` names it.
    pub fn arguments(&self) -> Vec<String> {
        match self.is_remote {
            true => vec!["--url".into(), self.url()],
            false => [vec!["--".into()], self.command()].concat(),
        }
    }

    /// How a descriptor names it.
    pub fn descriptor_line(&self) -> String {
        match self.is_remote {
            true => format!("url = {}", json!(self.url())),
            false => format!("command = {}", json!(self.command())),
        }
    }
}

impl Drop for Upstream {
    fn drop(&mut self) {
        self.serving.abort();
    }
}
