//! What each host needs besides its server entry: a hook, permissions, variables, and a folder for its sandbox.

use std::path::Path;

use braid_base::error::Result;
use braid_tracker::config::git;
use clap::ValueEnum;
use serde_json::{Value, json};

use super::edit::{Addition, Block, CommentStyle};
use super::entry::{self, SERVER, VARIABLES};
use super::host::{CLAUDE_PERSONAL_FILE, Host, HostFiles};
use super::permissions::{self, RISKY_ARGUMENTS_REGEX};
use super::plan::{Need, Plan};
use super::sandbox::StoreLocation;
use super::saved_file::leads_outside;
use super::switches::{self, Part};
use super::{instructions, opencode_rules};

/// How long a host waits for the hook. The hook gives up well before this.
const HOOK_TIMEOUT_SECONDS: u32 = 15;

/// The plan for `--mcp-only`.
pub(super) fn entry_only(host: Host, root: &Path) -> Result<Plan> {
    let mut plan = Plan::new(root);
    entry::plan(&mut plan, host, host.files(root)?)?;
    for file in &mut plan.files {
        file.is_entry_only = true;
    }
    Ok(plan)
}

/// The plan for `--write`.
pub(super) fn everything(host: Host, root: &Path, store: &StoreLocation) -> Result<Plan> {
    let mut recipe = Recipe { plan: entry_only(host, root)?, host, files: host.files(root)?, store };
    match host {
        Host::ClaudeCode => recipe.claude_code(),
        Host::Codex => recipe.codex(),
        Host::Cursor => recipe.cursor(),
        Host::Gemini => recipe.gemini(),
        Host::Opencode => recipe.opencode(),
        Host::Vscode => recipe.vscode(),
        // It has no files in the project, so it was refused above.
        Host::ClaudeDesktop => {}
    }

    let mut plan = recipe.plan;
    limit_linked_file_to_entry(&mut plan, entry_only(host, root)?);
    instructions::plan(&mut plan, host);
    if !entry::is_on_search_path() {
        plan.step("put braid on your PATH, where the host will look for it");
    }
    if let Some(first) = step_to_find_store(root, store) {
        plan.step(format!("{first}; then run `braid setup {host} --write` again"));
    }
    Ok(plan)
}

/// What the user must do before the store's folder is known.
fn step_to_find_store(root: &Path, store: &StoreLocation) -> Option<String> {
    const JOIN: &str = "`braid init --join DOC_ID` to use the team's skein";
    const START: &str = "`braid init` to start a new skein";

    // A project whose files name braid is most likely a clone, in which a new skein would be a second one.
    let names_braid = |host: &Host| host.is_set_up(root) || entry::exists(*host, root);
    match store {
        StoreLocation::Unknown if Host::value_variants().iter().any(names_braid) => {
            Some(format!("run {JOIN}, or only if there is none, {START}"))
        }
        StoreLocation::Unknown => Some(format!("run {START}, or {JOIN}")),
        StoreLocation::Rotated(notice) => Some(notice.on_one_line()),
        StoreLocation::Usual(_) | StoreLocation::Moved(_) => None,
    }
}

/// If a link takes the entry's file outside the project, plans the entry there and nothing else.
fn limit_linked_file_to_entry(plan: &mut Plan, entry: Plan) {
    for entry_file in entry.files {
        let planned = plan.files.iter_mut().find(|file| file.name == entry_file.name && !file.is_entry_only);
        if let Some(planned) = planned
            && leads_outside(&entry.root, &entry_file.name)
        {
            plan.steps.push(step_for_link(&entry_file.name, "got only the server entry"));
            *planned = entry_file;
        }
    }
}

/// The step for a file that a link takes outside the project. `outcome` says what became of it.
pub(super) fn step_for_link(file: &str, outcome: &str) -> String {
    format!("{file} {outcome}: a link takes it outside the project; replace the link, and run this again")
}

/// A plan in the making, with what every host's part of it needs to know.
struct Recipe<'a> {
    plan: Plan,
    host: Host,
    files: HostFiles,
    store: &'a StoreLocation,
}

impl Recipe<'_> {
    fn claude_code(&mut self) {
        const SHARED: &str = ".claude/settings.json";
        const PERSONAL: &str = CLAUDE_PERSONAL_FILE;
        const WRITABLE: &[&str] = &["sandbox", "filesystem", "allowWrite"];

        self.hook("SessionStart", json!({"hooks": [self.command_hook(HOOK_TIMEOUT_SECONDS)]}));

        // The shared file's permissions count only once the folder is trusted. The personal file's count at once.
        for file in [SHARED, PERSONAL] {
            let tools = permissions::tools().map(|tool| format!("mcp__{SERVER}__{tool}"));
            let commands = permissions::commands().map(|command| format!("Bash({command}:*)"));
            self.plan.want_elements(file, &["permissions", "allow"], tools.chain(commands));
        }
        let risky = permissions::risky_command_globs().map(|glob| format!("Bash({glob})"));
        self.plan.want_elements(SHARED, &["permissions", "ask"], risky);

        let is_off = switches::turned_off(self.host, &self.plan.root).iter().any(|switch| switch.part == Part::Server);
        let need = if is_off { Need::Tolerated } else { Need::Wanted };
        self.plan.note(PERSONAL, need, Addition::element(&["enabledMcpjsonServers"], SERVER));

        self.store.plan_shared(&mut self.plan, SHARED, WRITABLE, "~");
        self.store.plan_personal(&mut self.plan, PERSONAL, WRITABLE);
        self.keep_out_of_git(PERSONAL);
        self.plan.step("trust this folder when Claude Code asks");
    }

    /// Codex asks about no command that stays in its sandbox, so its rules name those that it should ask about. A rule
    /// that allowed a command would also let it run outside the sandbox.
    fn codex(&mut self) {
        let HostFiles { servers: file, servers_key, .. } = self.files;
        self.hook("SessionStart", json!({"hooks": [self.command_hook(HOOK_TIMEOUT_SECONDS)]}));

        if !entry::is_remote(&self.plan, self.files) {
            self.plan.want_elements(file, &[servers_key, SERVER, "env_vars"], VARIABLES.map(str::to_owned));
            for tool in permissions::tools() {
                let approval = json!({"approval_mode": "approve"});
                self.plan.want(file, Addition::member(&[servers_key, SERVER, "tools", &tool], approval));
            }
        }

        self.plan.want_block(".codex/rules/braid.rules", Block { style: CommentStyle::Hash, body: codex_rules() });

        self.store.plan_shared(&mut self.plan, file, &["sandbox_workspace_write", "writable_roots"], "~");
        self.step_if_store_is_moved("start Codex with --add-dir and");
        self.plan.step("trust this project when Codex asks; until then it ignores .codex/");
        self.plan.step("trust braid's hook with /hooks in Codex; until then the agent is told to run `braid prime`");
    }

    fn cursor(&mut self) {
        const PERMISSIONS: &str = ".cursor/permissions.json";

        self.plan.note(self.files.hooks, Need::Prerequisite, Addition::member(&["version"], 1));
        self.hook("sessionStart", json!({"command": self.host.hook_command(), "timeout": HOOK_TIMEOUT_SECONDS}));

        self.pass_variables();
        // Cursor may start a server in the home folder. `braid mcp` looks here when it finds no skein where it starts.
        self.set_variable("CLAUDE_PROJECT_DIR", "${workspaceFolder}");

        let tools = permissions::tools().map(|tool| format!("{SERVER}:{tool}"));
        self.plan.want_elements(PERMISSIONS, &["mcpAllowlist"], tools);
        self.plan.want_elements(PERMISSIONS, &["terminalAllowlist"], permissions::commands());

        self.store.plan_shared(&mut self.plan, ".cursor/sandbox.json", &["additionalReadwritePaths"], "~");
        self.step_if_store_is_moved("in ~/.cursor/sandbox.json, add to additionalReadwritePaths");
        self.plan.step("trust this workspace, and switch on the server braid in Cursor's MCP settings");
        self.plan.step(format!(
            "copy any allowlist of yours from Cursor's settings to ~/.cursor/permissions.json: {PERMISSIONS} overrides it"
        ));
    }

    /// Gemini CLI's permissions go in a policy file. One command in its `tools.allowed` would forbid all others.
    fn gemini(&mut self) {
        const POLICY: &str = ".gemini/policies/braid.toml";
        let HostFiles { servers: file, servers_key, .. } = self.files;

        // Its timeouts are in milliseconds.
        self.hook("SessionStart", json!({"hooks": [self.command_hook(HOOK_TIMEOUT_SECONDS * 1000)]}));
        self.pass_variables();

        // Once any path is named, the user's own policies are read only if they are named too.
        self.plan.note(file, Need::Prerequisite, Addition::element(&["policyPaths"], "~/.gemini/policies"));
        self.plan.want(file, Addition::element(&["policyPaths"], POLICY));
        self.plan.want_block(POLICY, Block { style: CommentStyle::Hash, body: gemini_policy() });

        let is_trusted = self.plan.current(file, &[servers_key, SERVER, "trust"]) == Some(json!(true));
        if is_trusted && entry::is_widened(&self.plan, self.files) {
            self.plan.step(format!("take `trust` off braid's entry in {file}: it permits more than the strand tools"));
        }

        self.store.plan_shared(&mut self.plan, file, &["tools", "sandboxAllowedPaths"], "$HOME");
        self.step_if_store_is_moved("in ~/.gemini/settings.json, add to tools.sandboxAllowedPaths");
        self.plan.step("trust this folder when Gemini CLI asks");
    }

    /// opencode has no sandbox, and passes on every variable.
    fn opencode(&mut self) {
        opencode_rules::plan(&mut self.plan, self.files.servers);

        let body = include_str!("opencode_plugin.js").replace("\r\n", "\n");
        self.plan.want_block(self.files.hooks, Block { style: CommentStyle::Slashes, body });
    }

    /// VS Code passes on every variable, and has no setting that permits an MCP tool.
    fn vscode(&mut self) {
        const SETTINGS: &str = ".vscode/settings.json";
        const APPROVALS: &str = "chat.tools.terminal.autoApprove";

        self.hook("SessionStart", self.command_hook(HOOK_TIMEOUT_SECONDS));

        for command in permissions::commands() {
            self.plan.want(SETTINGS, Addition::member(&[APPROVALS, &command], true));
        }
        let risky = format!("/^braid .*({RISKY_ARGUMENTS_REGEX})/");
        self.plan.want(SETTINGS, Addition::member(&[APPROVALS, &risky], false));

        for key in ["chat.agent.sandbox.fileSystem.linux", "chat.agent.sandbox.fileSystem.mac"] {
            self.store.plan_shared(&mut self.plan, SETTINGS, &[key, "allowWrite"], "~");
        }
        self.step_if_store_is_moved("in your own settings, add to allowWrite in chat.agent.sandbox.fileSystem");
        self.plan.step("trust this workspace and the server braid when VS Code asks");
        self.plan.step("approve braid's tools with the command Chat: Manage Tool Approval");
    }

    /// Plans the hook for an event. If the project has it already, even in a form that the user changed, that one stays.
    fn hook(&mut self, event: &str, hook: Value) {
        let need = if self.host.is_set_up(&self.plan.root) { Need::Tolerated } else { Need::Wanted };
        self.plan.note(self.files.hooks, need, Addition::element(&["hooks", event], hook));
    }

    fn command_hook(&self, timeout: u32) -> Value {
        json!({"type": "command", "command": self.host.hook_command(), "timeout": timeout})
    }

    /// Has the entry pass on each variable.
    fn pass_variables(&mut self) {
        for name in VARIABLES {
            if let Some(reference) = self.host.reference_to_variable(name) {
                self.set_variable(name, &reference);
            }
        }
    }

    fn set_variable(&mut self, name: &str, value: &str) {
        if !entry::is_remote(&self.plan, self.files) {
            self.plan.want(self.files.servers, Addition::member(&[self.files.servers_key, SERVER, "env", name], value));
        }
    }

    /// Marks a file as this user's own, and has git ignore it without a change to any committed file.
    fn keep_out_of_git(&mut self, file: &str) {
        self.plan.mark_personal(file);
        if let Some(exclude_file) = git::exclude_file(&self.plan.root) {
            let exclude_file = exclude_file.display().to_string();
            self.plan.want_block(&exclude_file, Block { style: CommentStyle::Hash, body: format!("**/{file}\n") });
            self.plan.mark_personal(&exclude_file);
        }
    }

    /// Tells the user how to open a moved store to the sandbox. The store's path completes the sentence `how`.
    fn step_if_store_is_moved(&mut self, how: &str) {
        if let StoreLocation::Moved(folder) = self.store {
            let folder = folder.display();
            self.plan
                .step(format!("your store is not where teammates have theirs, so for the sandbox, {how} {folder}"));
        }
    }
}

/// Has Codex ask about the commands that a writable store would otherwise let an agent run unasked.
fn codex_rules() -> String {
    let names = Value::from_iter(permissions::guarded_commands());
    format!("prefix_rule(pattern = [\"braid\", {names}], decision = \"prompt\")\n")
}

/// The rules for Gemini CLI. Their priorities are the lowest, so that any rule of the user's comes first.
fn gemini_policy() -> String {
    let tools = Value::from_iter(permissions::tools());
    let commands = Value::from_iter(permissions::commands());
    format!(
        r#"[[rule]]
mcpName = "{SERVER}"
toolName = {tools:#}
decision = "allow"
priority = 0
modes = ["default", "autoEdit"]

[[rule]]
toolName = "run_shell_command"
commandPrefix = {commands:#}
decision = "allow"
priority = 0
modes = ["default", "autoEdit"]

[[rule]]
toolName = "run_shell_command"
commandRegex = 'braid .*({RISKY_ARGUMENTS_REGEX})'
decision = "ask_user"
priority = 1
modes = ["default", "autoEdit"]
"#
    )
}
