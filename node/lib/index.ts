/** Read, edit and write for AI agents: no blind change, no stray byte, no lost work. */

export type * from "./generated.js";
export type { History } from "./history.js";
export { type Change, picturesOf, type Reading, Refusal, type Reply } from "./replies.js";
export type { Answer, Approver, CallOptions } from "./running.js";
export type { FileTools, TextEdit } from "./tools.js";
export { type Listener, type Notice, Workspace, type WorkspaceOptions } from "./workspace.js";
