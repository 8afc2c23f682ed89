// The bundles hold this in place of signal-exit, with which two of our libraries hook every fatal signal. That would
// change the signals of a program that imports Tokenscope, and make Ctrl+C wait for a busy command.
const onExit = () => () => undefined;
module.exports = Object.assign(onExit, { onExit });
