;;; emacs.el --- Does what a user would, and prints what it saw as JSON  -*- lexical-binding: t -*-

(require 'mlir-lens-mode)

(defun wait-for (what condition)
  (let ((deadline (+ (float-time) 30)))
    (while (not (funcall condition))
      (when (> (float-time) deadline)
        (error "Timed out waiting for %s" what))
      (accept-process-output nil 0.02))))

(defun go-to (text)
  (goto-char (point-min))
  (search-forward text)
  (backward-char))

(defun replace (old new)
  (go-to old)
  (replace-match new)
  ;; Batch mode is never idle, which is when Eglot sends changes and Flymake asks.
  (eglot--signal-textDocument/didChange)
  (flymake-start))

(defun errors ()
  (seq-filter (lambda (diagnostic) (eq (flymake-diagnostic-type diagnostic) 'eglot-error))
              (flymake-diagnostics)))

(find-file (getenv "SOURCE"))
(run-hooks 'post-command-hook)
(wait-for "the server" #'eglot-managed-p)

(let ((text (buffer-string)) marked message hover is-highlighted is-indented)
  (font-lock-ensure)
  (go-to "memref.store")
  (setq is-highlighted (eq (get-text-property (point) 'face) 'font-lock-keyword-face))
  (delete-region (line-beginning-position) (+ 2 (line-beginning-position)))
  (dotimes (line (count-lines (point-min) (point-max)))
    (goto-char (point-min))
    (forward-line line)
    (mlir-lens-indent-line))
  (setq is-indented (string= text (buffer-string)))

  (replace "f64" "f80")
  (wait-for "a diagnostic" #'errors)
  (let ((found (car (errors))))
    (setq message (flymake-diagnostic-text found)
          marked (buffer-substring-no-properties (flymake-diagnostic-beg found) (flymake-diagnostic-end found))))

  (go-to "@fir")
  (eglot-hover-eldoc-function (lambda (shown &rest _) (setq hover shown)))
  (wait-for "the hover" (lambda () hover))

  (replace "f80" "f64")
  (wait-for "the mending" (lambda () (not (errors))))

  (go-to "@fir")
  (eglot-execute (eglot-current-server)
                 (seq-find (lambda (action) (string-match-p "^Lower.*first.*EmitC" (plist-get action :title)))
                           (eglot-code-actions (point) (point))))
  (save-buffer)
  (princ (json-encode `((marked_text . ,marked) (message . ,message) (hover . ,hover)
                        (extras ("the mode highlights" . ,(or is-highlighted :json-false))
                                ("the mode indents" . ,(or is-indented :json-false)))))))
