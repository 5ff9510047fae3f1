//! Steps for a git remote, and for a machine's clone of it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use cucumber::{given, when};

use super::arguments::Optional;
use crate::sync::ServerKind;
use crate::world::World;

#[given(regex = r"^(?:a|another) git remote$")]
async fn add_git_remote(world: &mut World) {
    world.add_relay(ServerKind::Git).await;
}

/// Makes the machine's project folder a checkout with one commit, whose `origin` is the machine's link to the remote.
#[given(regex = r"^([a-z]+) has a clone$")]
async fn make_clone(world: &mut World, name: String) {
    world.switch_to(&name).await;
    world.run_successfully("git init --quiet --initial-branch=main").await;
    world.run_successfully("git -c user.name=N -c user.email=n@invalid commit --quiet --allow-empty -m First").await;
    world.run_successfully("git remote add origin ${git_url}").await;
}

/// Gives the newest git remote a hook that refuses the pushes which break this rule.
#[given(
    regex = r#"^the remote (takes every push|takes only branches|takes only new refs|takes no push)(?:, saying "([^"]+)")?$"#
)]
#[when(
    regex = r#"^the remote (takes every push|takes only branches|takes only new refs|takes no push)(?:, saying "([^"]+)")?$"#
)]
fn set_push_rule(world: &mut World, rule: String, words: Optional<String>) {
    let condition = match rule.as_str() {
        "takes every push" => "true",
        "takes only branches" => "grep -q ' refs/heads/'",
        "takes only new refs" => "grep -q '^0* '",
        _ => "false",
    };
    let words = world.expand(words.text().unwrap_or_default());
    let words = shlex::try_quote(&words).unwrap();

    let hooks = world.git_repository().0.join("hooks");
    fs::create_dir_all(&hooks).unwrap();
    let hook = hooks.join("pre-receive");
    fs::write(&hook, format!("#!/bin/sh\n{condition} || {{ echo {words}; exit 1; }}\n")).unwrap();
    fs::set_permissions(hook, Permissions::from_mode(0o755)).unwrap();
}
