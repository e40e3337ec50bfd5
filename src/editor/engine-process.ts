import { fork } from "node:child_process";
import { t } from "@vscode/l10n";
import type { BirpcReturn } from "birpc";
import type * as vscode from "vscode";
import { assetPath } from "../domain/assets";
import { UserError } from "../domain/errors";
import { connect } from "../domain/rpc";
import type { Engine } from "./engine/main";
import type { Host } from "./engine/protocol";

export type RemoteEngine = BirpcReturn<Engine, Host>;

/** Starts the engine when it is first needed, and again if it has died. It keeps nothing that the disk does not. */
export class EngineProcess implements vscode.Disposable {
  private running: { engine: RemoteEngine; stop(): void } | undefined;
  private isDisposed = false;

  constructor(
    private readonly host: Host,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  get engine(): RemoteEngine {
    if (this.isDisposed) throw new Error("The extension has been deactivated.");
    this.running ??= this.start();
    return this.running.engine;
  }

  dispose(): void {
    this.isDisposed = true;
    this.running?.stop();
  }

  private start(): NonNullable<EngineProcess["running"]> {
    const child = fork(assetPath("engine.js"), {
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    const engine = connect<Engine, Host>(this.host, child);
    const onEnd = (cause: unknown): void => {
      if (this.isDisposed || this.running?.engine !== engine) return;
      this.running = undefined;
      this.log.error(`The engine ended: ${cause}`);
      engine.$close(new UserError("busy", t("Task Verifier's background process ended; try again.")));
    };
    child.stderr?.on("data", (text: Buffer) => this.isDisposed || this.log.warn(text.toString()));
    child.on("error", onEnd).on("exit", (code, signal) => onEnd(signal ?? code));
    return { engine, stop: () => child.connected && child.disconnect() };
  }
}
