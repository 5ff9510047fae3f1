//! opencode's permissions. It allows everything by default, so the rules also name what it should ask about.

use serde_json::Value;

use super::edit::Addition;
use super::entry::SERVER;
use super::permissions;
use super::plan::Plan;

/// The rules of opencode's default agent, which outrank the general ones under `permission`. A general rule for commands
/// would replace a `"bash": "ask"` in the user's own settings, and so allow every command.
const AGENT_RULES: [&str; 3] = ["agent", "build", "permission"];
/// The key under which commands have their rules. A tool's rule has the tool's name for a key.
const COMMANDS_KEY: &str = "bash";

/// Plans the rules in `file`. The last one that matches decides, so those that ask come after those that allow.
pub(super) fn plan(plan: &mut Plan, file: &str) {
    let tool_keys = |tool: String| vec![format!("{SERVER}_{tool}")];
    let command_keys = |pattern: String| vec![COMMANDS_KEY.to_owned(), pattern];

    let mut rules = Vec::new();
    rules.extend(permissions::tools().map(|tool| (tool_keys(tool), "allow")));
    rules.extend(permissions::destructive_tools().map(|tool| (tool_keys(tool), "ask")));
    rules.extend(permissions::commands().map(|command| (command_keys(format!("{command} *")), "allow")));
    rules.extend(permissions::guarded_commands().map(|name| (command_keys(format!("braid {name} *")), "ask")));
    rules.extend(permissions::risky_command_globs().map(|glob| (command_keys(glob), "ask")));
    plan_rules(plan, file, rules);
}

/// Plans a rule that has opencode ask about every tool of a server.
pub(super) fn plan_to_ask_about(plan: &mut Plan, file: &str, server: &str) {
    plan_rules(plan, file, vec![(vec![format!("{server}_*")], "ask")]);
}

/// Plans each rule, given as its keys and its action, unless that would loosen what the project denies.
fn plan_rules(plan: &mut Plan, file: &str, rules: Vec<(Vec<String>, &str)>) {
    let mut denied = denied_prefixes(&plan.current(file, &["permission"]).unwrap_or_default());
    // `tools` is the older way to deny one.
    denied.extend(denied_prefixes(&plan.current(file, &["tools"]).unwrap_or_default()));
    let denials_of = |pattern: &str| denied.iter().filter(|prefix| pattern.starts_with(*prefix)).collect::<Vec<_>>();
    for (keys, action) in rules {
        let denials = denials_of(&keys[keys.len() - 1]);
        // What the project forbids by name is left to the project's rules.
        if denials.iter().any(|prefix| !prefix.is_empty()) {
            continue;
        }
        // If it forbids everything, to ask would be to loosen that.
        let action = if action == "ask" && !denials.is_empty() { "deny" } else { action };

        let path: Vec<&str> = AGENT_RULES.into_iter().chain(keys.iter().map(String::as_str)).collect();
        plan.want(file, Addition::member(&path, action));
    }
}

/// How each pattern starts that these general rules deny. A rule for all tools, or all commands, gives an empty prefix.
fn denied_prefixes(rules: &Value) -> Vec<String> {
    if rules == "deny" {
        return vec![String::new()];
    }

    let mut prefixes = Vec::new();
    for (pattern, rule) in rules.as_object().into_iter().flatten() {
        if pattern == COMMANDS_KEY {
            prefixes.extend(denied_prefixes(rule));
        } else if (rule == "deny" || rule == false) && !pattern.trim_end_matches('*').contains('*') {
            prefixes.push(pattern.trim_end_matches('*').to_owned());
        }
    }
    prefixes
}
