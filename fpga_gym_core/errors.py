"""Every error derives from `Error` and from the built-in that a caller would expect."""

import gymnasium.error


class Error(Exception):
    """The base of everything that fpga-gym raises."""


class InvalidValueError(Error, ValueError):
    """An argument is of the right kind but outside what is allowed."""


class InvalidTypeError(Error, TypeError):
    """An argument is of the wrong kind, or a keyword is unknown."""


class InvalidResetOptionError(InvalidTypeError, InvalidValueError):
    """A reset option is of the wrong kind, for which Gymnasium's envs raise ValueError."""


class InvalidActionError(InvalidValueError, AssertionError, KeyError, IndexError):
    """An action is outside its space. Gymnasium's envs differ in which of these they raise."""

    __str__ = Exception.__str__  # KeyError's would put the message in quotes


class UnknownNameError(Error, ValueError, LookupError):
    """No env, device or library has that name."""


class CallOrderError(Error, RuntimeError):
    """A call came at the wrong time, such as a step before a reset or after a close."""


class ResetNeededError(CallOrderError, gymnasium.error.ResetNeeded):
    """No episode has begun."""


class WaitTimeoutError(Error, TimeoutError):
    """Nothing arrived in the time allowed."""


class DesignError(Error, ValueError):
    """An env's rules or its description cannot be compiled, or its rules went wrong in play."""


class DeviceError(Error, RuntimeError):
    """A device failed."""


class DeviceUnavailableError(DeviceError):
    """A device cannot take this batch. `runs_on="auto"` then tries the next one."""


class OutdatedBuildError(DeviceUnavailableError):
    """A device holds a build from other sources. `runs_on="auto"` warns before it moves on."""


class MissingDependencyError(Error, ImportError):
    """An extra or a tool is not installed. The message says how to get it."""


class PluginError(Error, RuntimeError):
    """Plugins disagree, such as two that claim one id."""


class PluginWarning(UserWarning):
    """A plugin was skipped, or claims a name that another one has."""
