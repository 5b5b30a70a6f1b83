"""Findings as SARIF 2.1.0, which code scanning services read."""

from typing import Any
from urllib.parse import quote

from generator import __version__
from generator.commands.common.findings import full_text
from generator.diagnostics import Finding
from generator.diagnostics.codes import CODES


def as_sarif(findings: list[Finding], prefix: str = "") -> dict[str, Any]:
    """`prefix` is the root's path within the Git repository."""
    codes = sorted({finding.code for finding in findings})
    run = {
        "tool": {"driver": {"name": "gen", "version": __version__, "rules": [_rule(code) for code in codes]}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, codes.index(finding.code), prefix) for finding in findings],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(code: str) -> dict[str, Any]:
    severity, meaning, _ = CODES[code]
    summary = meaning.partition("\n")[0]
    return {"id": code, "shortDescription": {"text": summary}, "defaultConfiguration": {"level": severity}}


def _result(finding: Finding, rule: int, prefix: str) -> dict[str, Any]:
    position = finding.position
    place = {
        "artifactLocation": {"uri": quote(prefix + position.file, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"},
        "region": {
            "startLine": position.line,
            "startColumn": position.column,
            "endColumn": position.column + position.width,
        },
    }
    return {
        "ruleId": finding.code,
        "ruleIndex": rule,
        "level": finding.severity,
        # In a message, [a](b) is a link; a user's text must not become one.
        "message": {"text": full_text(finding).replace("](", "]\\(")},
        "locations": [{"physicalLocation": place}],
    }
