//! Steps that take a node through the commands that connect the newest upstream and share its tools.
//!
//! The capability that stands for the upstream is always named `server`.

use cucumber::given;

use super::arguments::Optional;
use super::logins::sign_in;
use super::upstreams::upstream_state;
use crate::upstream::Transport;
use crate::world::World;

/// Adds the capability, gives it a secret or signs in if need be, discovers its tools, and pins the first. It does not
/// run `mcp allow-remote`.
///
/// If the step has `as`, the words after it replace `${upstream}` as the arguments of `capability add`.
#[given(regex = r"^([a-z]+) has set up the upstream(?: as `([^`]+)`)?$")]
async fn set_up_upstream(world: &mut World, name: String, arguments: Optional<String>) {
    world.switch_to(&name).await;
    let arguments = arguments.text().unwrap_or("${upstream}");
    world.run_successfully(&format!("braid capability add server {arguments}")).await;

    if arguments.contains("--secret API_KEY") {
        let words = world.expand_command_line("braid mcp secret ${cap:server} API_KEY");
        let input = world.expand("${secret}\n");
        world.run_words(&words, &input).await;
    }
    let needs_sign_in = upstream_state(world).authorization.is_some();
    if needs_sign_in {
        sign_in(world).await;
    }

    world.run_successfully("braid mcp discover ${cap:server}").await;
    let first_tool = upstream_state(world).tools[0]["name"].as_str().unwrap().to_owned();
    world.run_successfully(&format!("braid mcp pin ${{cap:server}} {first_tool}")).await;
}

/// Runs `share tools`. Before that, it sets up the upstream if no step has, and runs `mcp allow-remote` if the upstream
/// is on HTTP.
#[given(regex = r"^([a-z]+) has shared `([^`]+)`$")]
async fn share_tools(world: &mut World, name: String, arguments: String) {
    world.switch_to(&name).await;
    if !world.remembered.contains_key("cap:server") {
        set_up_upstream(world, name, Optional::LEFT_OUT).await;
    }
    if world.upstream().transport == Transport::Http {
        world.run_successfully("braid mcp allow-remote ${cap:server}").await;
    }
    world.run_successfully(&format!("braid share tools ${{cap:server}} {arguments} --json")).await;
}
